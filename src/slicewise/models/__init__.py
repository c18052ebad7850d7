"""The model that users get: from raw rows to predictions, and its file."""
