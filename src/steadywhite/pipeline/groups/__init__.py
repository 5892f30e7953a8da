"""One light for the photos that were taken under one: `--together`."""

from steadywhite.pipeline.groups.decider import decide_together

__all__ = ["decide_together"]
