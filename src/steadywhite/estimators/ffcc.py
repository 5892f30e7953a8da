"""The public home of `FFCC`, for its posterior over the lights."""

from steadywhite.estimators.learned.ffcc import FFCC

__all__ = ["FFCC"]
