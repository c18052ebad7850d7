"""Side-by-side measurements. Each module's `rows` yields one table of docs/benchmarks.md."""
