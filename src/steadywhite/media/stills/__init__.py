"""One module for each still format, each with `read` and, if it can be written, `write`."""
