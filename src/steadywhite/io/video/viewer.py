"""Frames as a player shows them: cropped, upright, with square pixels and chroma at every pixel."""

import numpy as np
from av import VideoFrame

from steadywhite.arrays import Array
from steadywhite.io.video.footage import Footage
from steadywhite.io.video.planes import codes_of, converted, planar_layout, planes_of
from steadywhite.pixels.planes import Planes


class Viewer:
    """Call it with each frame of the footage, for its planes and its alpha or None."""

    def __init__(self, footage: Footage, max_side: int | None = None) -> None:
        upright = footage.upright()
        first, self._turned = upright.first, upright.filterer()
        # Pixels that are not square are stretched, and never squeezed.
        aspect = float(upright.aspect)
        size = first.width * max(aspect, 1), first.height / min(aspect, 1)
        scale = 1 if max_side is None else min(1, max_side / max(size))
        self._size = max(1, round(size[0] * scale)), max(1, round(size[1] * scale))
        depth = "" if footage.bits == 8 else f"{footage.bits}le"
        full = f"yuv{'a' * footage.has_alpha}444p{depth}"
        self._layout = first.format.name if first.format.is_rgb else planar_layout(full)

    def __call__(self, frame: VideoFrame) -> tuple[Planes, Array | None]:
        shown = converted(self._turned(frame), self._layout, size=self._size)
        planes, alpha = planes_of(shown), codes_of(shown)[3:]
        if not alpha:
            return planes, None
        scale = np.iinfo(alpha[0].dtype).max / (2**planes.coding.bits - 1)
        return planes, np.rint(alpha[0][:, : shown.width] * scale).astype(alpha[0].dtype)
