"""Training SIIE."""
