"""Where the windows lie: one in each corner and one in the centre, at five sizes."""

from functools import lru_cache
from typing import NamedTuple

SCALES = (50, 60, 70, 80, 90)
WINDOWS_PER_SCALE = 5


class Box(NamedTuple):
    top: int
    bottom: int
    left: int
    right: int

    @property
    def is_empty(self) -> bool:
        return self.bottom <= self.top or self.right <= self.left

    def __and__(self, other: "Box") -> "Box":
        top, left = max(self.top, other.top), max(self.left, other.left)
        return Box(top, min(self.bottom, other.bottom), left, min(self.right, other.right))

    def grown(self, pixels: int) -> "Box":
        return Box(self.top - pixels, self.bottom + pixels, self.left - pixels, self.right + pixels)

    def without(self, other: "Box | None") -> "list[Box]":
        """The rest, as up to four boxes, none of them empty."""
        parts = [self]
        if other is not None and not (cut := self & other).is_empty:
            above, below = self._replace(bottom=cut.top), self._replace(top=cut.bottom)
            beside = (
                cut._replace(left=self.left, right=cut.left),
                cut._replace(left=cut.right, right=self.right),
            )
            parts = [above, below, *beside]
        return [part for part in parts if not part.is_empty]


@lru_cache(maxsize=32)
def window_boxes(height: int, width: int) -> tuple[Box, ...]:
    """The 25 windows, scale by scale."""
    boxes = []
    for percent in SCALES:
        rows, columns = (max(1, (side * percent + 50) // 100) for side in (height, width))
        down, across = height - rows, width - columns
        corners = ((0, 0), (0, across), (down, 0), (down, across), (down // 2, across // 2))
        boxes += [Box(top, top + rows, left, left + columns) for top, left in corners]
    return tuple(boxes)
