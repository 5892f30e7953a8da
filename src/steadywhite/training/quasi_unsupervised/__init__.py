"""Training the quasi-unsupervised method."""
