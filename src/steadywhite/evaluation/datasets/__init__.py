"""Data sets, recognised from a folder as it was downloaded.

Each of `open_dataset(folder).samples` has its `truth`, and `load()` gives its `Picture`.
"""

from steadywhite.evaluation.datasets.opening import open_dataset, open_datasets
from steadywhite.evaluation.datasets.sample import Dataset, Reading, Sample

__all__ = ["Dataset", "Reading", "Sample", "open_dataset", "open_datasets"]
