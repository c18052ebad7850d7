"""What the Snakefile needs: answers from the config, fingerprints, and each rule's job."""
