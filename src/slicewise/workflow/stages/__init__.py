"""One module for each rule. Its `run` reads files, calls the library and writes files.

Where a module sets `OF_ONE_MODEL`, a failure is that model's result, and the other models go on.
"""
