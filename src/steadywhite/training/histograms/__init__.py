"""Training the small network behind `histograms`."""
