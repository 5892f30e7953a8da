"""Data sets, recognised from a folder as it was downloaded.

Each of `open_dataset(folder).samples` has its `truth`, and `load()` gives its `Picture`.
"""

from steadywhite.datasets.detect import open_dataset, open_datasets
from steadywhite.datasets.sample import Dataset, Reading, Sample

__all__ = ["Dataset", "Reading", "Sample", "open_dataset", "open_datasets"]
