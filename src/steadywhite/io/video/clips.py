"""Write a video of our own making."""

from collections.abc import Iterable
from pathlib import Path

import av
from av.video.reformatter import ColorRange

from steadywhite.arrays import Array
from steadywhite.io.video.planes import EXACT
from steadywhite.pixels.planes import BT709


def write_clip(frames: Iterable[Array], target: Path, *, crf: int = 14) -> None:
    """8-bit sRGB frames of even size, as H.264 at 30 frames a second."""
    with av.open(f"file:{target}", "w") as output:
        stream = output.add_stream("libx264", 30, {"crf": str(crf), "preset": "veryfast"})
        context = stream.codec_context
        context.colorspace = context.color_primaries = context.color_trc = BT709
        context.color_range = ColorRange.MPEG
        for index, pixels in enumerate(frames):
            if not index:
                context.height, context.width = pixels.shape[:2]
            frame = av.VideoFrame.from_ndarray(pixels, "rgb24").reformat(
                format="yuv420p", dst_colorspace=BT709, dst_color_range=ColorRange.MPEG, interpolation=EXACT
            )
            output.mux(stream.encode(frame))
        output.mux(stream.encode(None))
