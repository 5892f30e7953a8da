"""The public home of `open_dataset`."""

from steadywhite.datasets import Dataset, Sample, open_dataset

__all__ = ["Dataset", "Sample", "open_dataset"]
