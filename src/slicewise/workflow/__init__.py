"""A study as a static graph of jobs, for the Snakefile."""
