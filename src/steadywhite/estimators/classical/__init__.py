"""The methods that need no training."""
