"""The `slicewise` command."""
