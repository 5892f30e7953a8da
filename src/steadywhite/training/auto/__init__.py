"""Training the two models behind `auto`."""
