"""The public home of `GraynessIndex`, whose `grayness` gives the index of each pixel."""

from steadywhite.estimators.classical.grayness_index import GraynessIndex

__all__ = ["GraynessIndex"]
