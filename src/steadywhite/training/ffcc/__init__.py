"""Training FFCC."""
