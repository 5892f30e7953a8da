"""The figures: errors, stability in time and space, and ranks."""
