"""The methods that estimate the light: one file for each, and the registry of their names."""
