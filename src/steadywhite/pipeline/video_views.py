"""What is made of a video's frames beside the video itself: a preview, and a folder of photos."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import Protocol

import numpy as np
from av import VideoFrame

from steadywhite.arrays import Array
from steadywhite.color.spaces import SRGB
from steadywhite.errors import notify
from steadywhite.io.video import is_video
from steadywhite.io.video.clips import Clip, writing_clip
from steadywhite.io.video.footage import Footage
from steadywhite.io.video.pictures import picture_of
from steadywhite.io.video.settings import EncoderSettings
from steadywhite.io.video.viewer import Viewer
from steadywhite.pipeline.first_reading import as_asked
from steadywhite.pipeline.options import Settings
from steadywhite.pixels.display import PREVIEW_SIDE, for_display
from steadywhite.pixels.picture import Picture

USUAL_RATE = Fraction(25)
_PREVIEW_ENCODING = EncoderSettings(crf=20, preset="veryfast")


class Watcher(Protocol):
    """It is shown every frame, before its correction and after."""

    def before(self, frame: VideoFrame) -> None: ...

    def after(self, frame: VideoFrame) -> None: ...


class Preview:
    """Pairs of pictures, side by side: all of them as a `clip`, or else the middle one as a photo."""

    def __init__(self, target: Path, clip: Clip | None, count: int | None) -> None:
        self._target, self._clip, self._middle = target, clip, (count or 0) // 2

    def wants(self, frame: int) -> bool:
        # The first stands in, should the video be shorter than its header says.
        return self._clip is not None or frame in (0, self._middle)

    def add(self, before: Picture, after: Picture, time: int | None = None) -> None:
        if self._clip is not None:
            self._clip.write(np.hstack([_for_screen(before), _for_screen(after)]), time)
        else:
            from steadywhite.pipeline.preview import write_side_by_side

            write_side_by_side(for_display(before), for_display(after), self._target)


@contextmanager
def previewing(
    target: Path, count: int | None, rate: Fraction, tick: Fraction | None = None
) -> Iterator[Preview]:
    if not is_video(target):
        yield Preview(target, None, count)
        return
    with writing_clip(target, rate, _PREVIEW_ENCODING, tick=tick) as clip:
        yield Preview(target, clip, count)


@contextmanager
def video_preview(target: Path, footage: Footage, settings: Settings, count: int | None) -> Iterator[Watcher]:
    with previewing(target, count, footage.rate, footage.time_base) as preview:
        yield _PreviewWatcher(preview, footage, settings)


class _PreviewWatcher:
    def __init__(self, preview: Preview, footage: Footage, settings: Settings) -> None:
        self._preview, self._shown = preview, _Shown(footage, settings, PREVIEW_SIDE)
        self._start, self._count = round(footage.start / footage.time_base), 0
        self._before: Picture | None = None

    def before(self, frame: VideoFrame) -> None:
        self._before = self._shown(frame)[0] if self._preview.wants(self._count) else None
        self._count += 1

    def after(self, frame: VideoFrame) -> None:
        if self._before is not None:
            self._preview.add(self._before, self._shown(frame)[0], (frame.pts or 0) - self._start)


class FrameFolder:
    """Writes each corrected frame as a photo, numbered as a track counts it."""

    def __init__(self, folder: Path, suffix: str, footage: Footage, settings: Settings) -> None:
        self._folder, self._suffix, self._quality = folder, suffix, settings.quality
        self._shown, self._count = _Shown(footage, settings), 0
        if footage.rate != USUAL_RATE:
            notify(f"to make a video of these frames again, pass --fps {float(footage.rate):.5g}")

    def before(self, frame: VideoFrame) -> None:
        """Only the result is written."""

    def after(self, frame: VideoFrame) -> None:
        from steadywhite.io.photo.raster import Raster
        from steadywhite.io.photo.still import write_raster

        picture, alpha = self._shown(frame)
        pixels = picture.pixels if alpha is None else np.dstack([picture.pixels, alpha])
        space = None if picture.space == SRGB else picture.space
        raster = Raster(format="memory", pixels=pixels, has_alpha=alpha is not None, space=space)
        write_raster(raster, picture, self._folder / f"frame-{self._count:06}{self._suffix}", self._quality)
        self._count += 1


def is_frame_name(name: str) -> bool:
    return re.fullmatch(r"frame-\d{6,}\.\w+", name) is not None


class _Shown:
    """A frame as a player shows it, read as the settings say, and its alpha."""

    def __init__(self, footage: Footage, settings: Settings, max_side: int | None = None) -> None:
        self._viewer, self._space, self._settings = Viewer(footage, max_side), footage.space, settings

    def __call__(self, frame: VideoFrame) -> tuple[Picture, Array | None]:
        planes, alpha = self._viewer(frame)
        planes = replace(planes, coding=replace(planes.coding, space=self._space))
        return picture_of(as_asked(planes, self._settings)), alpha


def _for_screen(picture: Picture) -> Array:
    """Small, in 8-bit sRGB."""
    is_small = max(picture.height, picture.width) <= PREVIEW_SIDE
    if is_small and picture.space == SRGB and picture.pixels.dtype == np.uint8:
        return picture.pixels
    return np.rint(255 * for_display(picture)).astype(np.uint8)
