"""Fitting the learned methods. The only place that imports PyTorch, which the `train` extra installs."""
