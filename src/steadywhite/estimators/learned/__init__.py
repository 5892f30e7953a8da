"""The methods that run a trained model."""
