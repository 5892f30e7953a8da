"""Training the network behind `auto`."""
