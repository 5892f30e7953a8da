"""Training FC4."""
