"""A study's config: its shape, its defaults, and checking it before any job starts."""
