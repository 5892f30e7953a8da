"""Measure how the light changes from frame to frame, with no look-ahead and bounded state."""

from collections import deque
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from steadywhite.arrays import Array, Floats
from steadywhite.pixels.picture import Picture
from steadywhite.temporal.chroma import DEGREE, EDITOR, length
from steadywhite.temporal.comparison import match_palettes, palette_of, shift_between
from steadywhite.temporal.landmarks import Landmarks
from steadywhite.temporal.motion import MATCHED, find_motion
from steadywhite.temporal.shifts import WITNESSES
from steadywhite.temporal.transitions import BlendMeter, contrast_and_detail
from steadywhite.temporal.view import View, is_white, view_of, view_size

# When the scene returns within this many frames, what came between was a flash and no cut.
LONGEST_FLASH = 4
# A new shot is compared with the last frames of this many earlier ones, and point by point with a few.
REMEMBERED_SHOTS, _ALIGNED_SHOTS = 12, 3
# In fast motion likeness sinks over several frames. At a cut it drops by this much from one to the next.
SUDDEN = 0.3
# Shots of one scene differ by less than this in their points, or in palettes that overlap this much.
_SAME_LIGHT, _SAME_PALETTE = 2 * DEGREE, 0.8

# What one frame shows. The first four fields are those of a `Shift` from the frame before.
CHANGE = np.dtype(
    [
        ("step", "f4", (2, 3)),
        ("witnesses", "f4", (WITNESSES, 2)),
        ("presence", "f4", (WITNESSES,)),
        ("curve", "f4", (2,)),
        ("gone", "f4"),  # the share of the view that was replaced
        ("likeness", "f4"),  # to the last frame that showed something; NaN for one that shows nothing
        ("contrast", "f4"),
        ("detail", "f4"),
        ("blend", "f4"),  # how far it went towards another picture, as in a dissolve
        ("white", "f4"),  # 1 for a frame that shows nothing but white
        ("flash", "f4"),  # how many frames before this one turned out to be a flash
        ("seen", "f4"),  # at a new shot: how many frames ago its scene was seen under the same light
    ]
)
ROW_SIZE = CHANGE.itemsize // 4


class _Ending(NamedTuple):
    frame: int
    view: View
    palette: Array


class ChangeMeter:
    """Call it with each frame in turn. It returns a row of numbers, which `as_changes` gives names.

    `watch` is called with the number and the view of each frame, and whether it matches none before it.
    """

    def __init__(self, watch: Callable[[int, View, bool], None] | None = None) -> None:
        self._watch = watch
        self._size: tuple[int, int] | None = None
        self._scene: Landmarks | None = None
        self._interrupted: Landmarks | None = None
        self._frame = self._shown = self._interrupted_at = -1
        self._likeness, self._looked_back = 1.0, True
        self._blend = BlendMeter()
        self._endings: deque[_Ending] = deque(maxlen=REMEMBERED_SHOTS)

    def __call__(self, picture: Picture | None) -> Floats:
        """None stands for a frame that could not be read."""
        row = np.zeros(ROW_SIZE, np.float32)
        change, view = row.view(CHANGE)[0], None
        self._frame += 1
        if picture is not None:
            self._size = self._size or view_size(picture)
            view = view_of(picture, self._size)
        if view is None:
            change["likeness"], change["white"] = np.nan, picture is not None and is_white(picture)
            return row
        change["contrast"], change["detail"] = contrast_and_detail(view)
        if self._scene is None:
            self._scene, change["likeness"] = Landmarks.start(view), 1.0
        else:
            self._advance(self._scene, view, change)
        self._likeness, self._shown = float(change["likeness"]), self._frame
        if self._watch:
            self._watch(self._frame, view, self._likeness < MATCHED)
        return row

    def _advance(self, scene: Landmarks, view: View, change: np.void) -> None:
        if self._frame - self._interrupted_at > LONGEST_FLASH:
            self._interrupted = None
        if self._follow(scene, view, change):
            if not self._looked_back:
                change["seen"] = self._last_seen(view)
            return
        likeness = float(change["likeness"])
        if self._interrupted is not None and self._follow(self._interrupted, view, change):
            change["flash"], self._interrupted = self._frame - self._interrupted_at, None
            return
        if self._interrupted is None:
            self._interrupted, self._interrupted_at = scene, self._frame
        self._scene, change["likeness"], change["gone"] = Landmarks.start(view), likeness, 1.0
        if likeness < MATCHED:
            if self._likeness >= MATCHED:
                self._endings.append(_Ending(self._shown, scene.view, palette_of(scene.view)))
            self._looked_back = False
            if self._likeness - likeness > SUDDEN:
                change["seen"] = self._last_seen(view)

    def _follow(self, scene: Landmarks, view: View, change: np.void) -> bool:
        motion = find_motion(scene.view, view)
        change["likeness"] = motion.likeness
        if motion.likeness < MATCHED or (followed := scene.follow(view, motion)) is None:
            return False
        self._scene, shift, change["gone"] = followed
        change["blend"] = self._blend(scene.view, view, motion)
        change["step"], change["witnesses"] = shift.common, shift.witnesses
        change["presence"], change["curve"] = shift.presence, shift.curve
        return True

    def _last_seen(self, view: View) -> int:
        self._looked_back, palette = True, palette_of(view)
        matches = [(match_palettes(ending.palette, palette), ending) for ending in self._endings]
        for rank, (match, ending) in enumerate(sorted(matches, key=lambda pair: -pair[0].overlap)):
            if shift := rank < _ALIGNED_SHOTS and shift_between(ending.view, view):
                same = length(shift.common[EDITOR]) < _SAME_LIGHT
            else:
                same = match.overlap > _SAME_PALETTE and length(match.shift[EDITOR]) < _SAME_LIGHT
            if same:
                return self._frame - ending.frame
        return 0


def as_changes(rows: ArrayLike) -> Array:
    """A copy of a meter's rows, with the fields of `CHANGE`."""
    return np.array(rows, np.float32, order="C").reshape(-1).view(CHANGE)


def measure_changes(pictures: Iterable[Picture]) -> Floats:
    """A meter's row for each frame."""
    return np.fromiter(map(ChangeMeter(), pictures), np.dtype((np.float32, ROW_SIZE)))
