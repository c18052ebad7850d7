"""One module for each rule of the workflow. Each reads files, calls the library and writes files."""
