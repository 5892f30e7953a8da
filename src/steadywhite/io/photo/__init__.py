"""Photos and RAW files: one module for each format."""
