"""Write a video of our own making."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from fractions import Fraction
from pathlib import Path

import numpy as np
from av import VideoFrame
from av.container import OutputContainer

from steadywhite.arrays import Array
from steadywhite.color.code_points import code_points_of
from steadywhite.color.spaces import SRGB, ColorSpace
from steadywhite.io.video.containers import Container, container_for
from steadywhite.io.video.encoder import Track
from steadywhite.io.video.encoder_choice import choose_encoder
from steadywhite.io.video.footage import Footage
from steadywhite.io.video.settings import EncoderSettings
from steadywhite.io.video.writer import output_file
from steadywhite.pixels.planes import BT709, RGB, UNSPECIFIED

_SRGB_CURVE = 13


class Clip:
    """A video that is being written. All its frames have the size and type of the first."""

    def __init__(
        self, start: Callable[[VideoFrame], tuple[OutputContainer, Track]], space: ColorSpace, period: int
    ) -> None:
        self._start, self._period, self._next = start, period, 0
        primaries, curve = code_points_of(space) or (UNSPECIFIED, UNSPECIFIED)
        # Players show video that is tagged BT.709 as a screen shows sRGB.
        self._tags = primaries, BT709 if curve == _SRGB_CURVE else curve
        self._started: tuple[OutputContainer, Track] | None = None

    def write(self, pixels: Array, time: int | None = None) -> None:
        """H x W x 3 RGB of 8 or 16 bits. An odd size grows by a pixel, as most players need an even one."""
        odd = [(0, side % 2) for side in pixels.shape[:2]]
        pixels = np.pad(pixels, [*odd, (0, 0)], "edge") if np.any(odd) else np.ascontiguousarray(pixels)
        frame = VideoFrame.from_ndarray(pixels, "rgb24" if pixels.dtype == np.uint8 else "rgb48le")
        frame.colorspace, (frame.color_primaries, frame.color_trc) = RGB, self._tags
        output, track = self._started = self._started or self._start(frame)
        frame.pts, frame.duration = self._next if time is None else time, self._period
        self._next += self._period
        output.mux(track.encode(frame))

    def finish(self) -> None:
        if self._started:
            output, track = self._started
            output.mux(track.encode(None))


@contextmanager
def writing_clip(
    target: Path,
    rate: Fraction,
    settings: EncoderSettings,
    space: ColorSpace = SRGB,
    tick: Fraction | None = None,
) -> Iterator[Clip]:
    """`tick` is the unit of the frames' times, if they are not evenly spaced."""
    container, tick = container_for(target), tick or 1 / rate
    with ExitStack() as files:

        def start(first: VideoFrame) -> tuple[OutputContainer, Track]:
            layout = _layout(first, space, settings.codec)
            footage = Footage(first, space, rate, tick, settings.codec or container.video[0], layout)
            choice = choose_encoder(footage, target, container, settings, {})
            output = files.enter_context(output_file(target, container, _options(container)))
            choice.tell_changes()
            return output, choice.encoder.add_to(output)

        clip = Clip(start, space, max(1, round(1 / (rate * tick))))
        yield clip
        clip.finish()


def write_clip(frames: Iterable[Array], target: Path, *, crf: int = 14) -> None:
    """8-bit sRGB frames, at 30 a second."""
    with writing_clip(target, Fraction(30), EncoderSettings(crf=crf, preset="veryfast")) as clip:
        for pixels in frames:
            clip.write(pixels)


def _layout(first: VideoFrame, space: ColorSpace, codec: str | None) -> str:
    """What players expect of the codec. H.264 has 10 bits only where 8 would band."""
    is_deep = first.format.components[0].bits > 8
    if codec == "ffv1":
        return "gbrp16le" if is_deep else "bgr0"
    if codec == "prores":
        return "yuv422p10le"
    return (
        "yuv420p10le" if is_deep and (codec in ("hevc", "av1") or not space.is_standard_range) else "yuv420p"
    )


def _options(container: Container) -> dict[str, str]:
    return {"movflags": "+faststart"} if container.is_quicktime else {}
