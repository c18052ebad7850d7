"""The report, one HTML file that works offline; and the runs in MLflow."""
