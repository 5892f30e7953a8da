"""Camera RAW: estimated on the sensor's own values, then developed with that balance."""

from steadywhite.io.photo.raw.photo import RawPhoto
from steadywhite.io.photo.raw.rendering import Rendering

__all__ = ["RawPhoto", "Rendering"]
