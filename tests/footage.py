"""Frames and video files for tests."""

from fractions import Fraction
from functools import cache

import av
import cv2
import numpy as np

from steadywhite.color.angles import recovery_error
from steadywhite.color.curves import SRGB
from steadywhite.pixels.picture import Picture

HEIGHT, WIDTH = 90, 160
_CODES = np.rint(255 * SRGB.encode(np.linspace(0, 1, 4096))).astype(np.uint8)


@cache
def world(seed=0):
    """Linear light, 360 x 640: overlapping boxes of many colours, with a fine texture."""
    rng = np.random.default_rng(seed)
    scene = np.full((4 * HEIGHT, 4 * WIDTH, 3), 0.2, np.float32)
    for _ in range(900):
        y, x = rng.integers(-20, scene.shape[:2])
        height, width = rng.integers(8, 40, 2)
        scene[max(y, 0) : max(y + height, 0), max(x, 0) : max(x + width, 0)] = rng.uniform(
            0.08, 0.5
        ) * rng.uniform(0.6, 1, 3)
    return cv2.GaussianBlur(
        scene * rng.uniform(0.8, 1, (*scene.shape[:2], 1)).astype(np.float32), (0, 0), 0.8
    )


def window(x=0, y=0, seed=0):
    return world(seed)[round(y) : round(y) + HEIGHT, round(x) : round(x) + WIDTH].copy()


def pan(count, seed=0, speed=2):
    return [window(speed * frame, speed * frame / 2, seed) for frame in range(count)]


def cast(warmth, tint=0.0):
    """Linear gains, for one frame or for many."""
    warmth, tint = np.broadcast_arrays(warmth, tint)
    return np.exp(np.stack([warmth, tint, -1.3 * warmth], axis=-1))


def flicker(count, warmth=0.15):
    rng = np.random.default_rng(1)
    return cast(rng.normal(warmth, 0.04, count), rng.normal(0, 0.02, count))


def lit(scenes, lights=(1, 1, 1)):
    """8-bit sRGB frames."""
    lights = np.broadcast_to(lights, (len(scenes), 3))
    return [
        _CODES[np.rint(4095 * np.clip(scene * light, 0, 1)).astype(int)]
        for scene, light in zip(scenes, lights, strict=True)
    ]


def pictures(scenes, lights=(1, 1, 1)):
    return map(Picture, lit(scenes, lights))


def wander(track, truth=(1, 1, 1)):
    """How far, at worst, the cast that is left strays from its own median, in degrees."""
    left = np.asarray(truth) / np.asarray(track)
    left /= np.linalg.norm(left, axis=1, keepdims=True)
    return recovery_error(left, np.median(left, axis=0)).max()


def write_video(path, frames, codec="libx264", layout="yuv420p", *, times=None, prepare=None, options=None):
    """Untagged, so BT.601. `times` are in milliseconds. `prepare(file, stream)` returns further packets."""
    with av.open(f"file:{path}", "w", container_options=options) as file:
        quality = {"crf": "8", "preset": "veryfast"} if codec == "libx264" else {}
        stream = file.add_stream(
            codec,
            25,
            quality,
            time_base=Fraction(1, 1000 if times else 25),
            bit_rate=0 if quality else 2_000_000,
        )
        context = stream.codec_context
        (context.height, context.width), context.pix_fmt = frames[0].shape[:2], layout
        others = prepare(file, stream) if prepare else None
        for index, pixels in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(pixels, "rgb24")
            frame.pts, frame.time_base = times[index] if times else index, stream.codec_context.time_base
            file.mux(stream.encode(frame))
        file.mux([*stream.encode(None), *(others or [])])
    return path


def add_tone(file, codec="aac"):
    """A sound track, and its packets."""
    stream = file.add_stream(codec, 48000, layout="mono")
    stream.metadata["language"] = "fra"
    frame = av.AudioFrame.from_ndarray(
        np.sin(np.arange(19200, dtype=np.float32) / 20)[None] / 2, "flt", "mono"
    )
    frame.sample_rate, frame.pts = 48000, 0
    return [*stream.encode(frame), *stream.encode(None)]


def decoded(path, layout="rgb24"):
    with av.open(f"file:{path}") as file:
        return np.array([frame.to_ndarray(format=layout) for frame in file.decode(video=0)])


def packets(path, kind):
    with av.open(f"file:{path}") as file:
        return [bytes(packet) for packet in file.demux(**{kind: 0}) if packet.size]


BARS = np.array(
    [
        *([level] * 3 for level in (16, 40, 128, 235)),
        (200, 40, 40),
        (40, 180, 60),
        (50, 60, 200),
        (220, 170, 140),
    ]
)
_MATRICES = {1: (0.2126, 0.0722), 6: (0.299, 0.114), 9: (0.2627, 0.0593)}


def _luma_and_chroma(matrix):
    red, blue = _MATRICES[matrix]
    luma = np.array([red, 1 - red - blue, blue])
    return np.array([luma, (np.eye(3)[2] - luma) / (2 - 2 * blue), (np.eye(3)[0] - luma) / (2 - 2 * red)])


def _scale_and_zero(full, bits):
    step = 2 ** (bits - 8)
    scale = np.full(3, 2**bits - 1) if full else step * np.array([219, 224, 224])
    return scale, step * np.array([0 if full else 16, 128, 128])


def write_coded(path, frames, codec="libx264", layout="yuv420p", *, matrix=1, full=False, prepare=None):
    """From RGB of 0 to 1, by the standard's own arithmetic, nearly without loss, and tagged."""
    form = av.VideoFormat(layout)
    scale, zero = _scale_and_zero(full, form.components[0].bits)
    with av.open(f"file:{path}", "w") as file:
        options = {"crf": "1", "preset": "ultrafast"} if codec == "libx264" else {}
        stream = file.add_stream(codec, 25, options, bit_rate=0 if options else 2_000_000)
        context = stream.codec_context
        (context.height, context.width), context.pix_fmt = frames[0].shape[:2], layout
        context.colorspace, context.color_range = matrix, 2 if full else 1
        others = prepare(file, stream) if prepare else None
        for index, rgb in enumerate(frames):
            frame = av.VideoFrame(context.width, context.height, layout)
            codes = np.rint(rgb[..., :3] @ _luma_and_chroma(matrix).T * scale + zero)
            channels = np.dstack([codes, rgb[..., 3:] * (2 ** form.components[0].bits - 1)])
            for number, plane in enumerate(frame.planes):
                part = channels[:: len(rgb) // plane.height, :: rgb.shape[1] // plane.width, number]
                _codes(plane, form)[:] = part
            frame.pts, frame.colorspace, frame.color_range = index, context.colorspace, context.color_range
            file.mux(stream.encode(frame))
        file.mux([*stream.encode(None), *(others or [])])
    return path


def _codes(plane, form):
    dtype = np.uint8 if form.components[0].bits == 8 else np.uint16
    return np.frombuffer(plane, dtype).reshape(plane.height, -1)[:, : plane.width]


def bars(count=3, alpha=False):
    frame = np.repeat(BARS / 255, 16, axis=0)[None].repeat(64, axis=0)
    return [np.dstack([frame, np.indices(frame.shape[:2])[0] < 32]) if alpha else frame] * count


def played(path):
    """RGB of 0 to 1, as a player makes it of small YUV frames: by their tags, and else as limited BT.601."""
    frames = []
    with av.open(f"file:{path}") as file:
        for frame in file.decode(video=0):
            scale, zero = _scale_and_zero(frame.color_range == 2, frame.format.components[0].bits)
            planes = [
                _codes(plane, frame.format)
                .repeat(frame.height // plane.height, 0)
                .repeat(frame.width // plane.width, 1)
                for plane in frame.planes[:3]
            ]
            matrix = _luma_and_chroma(frame.colorspace if frame.colorspace in _MATRICES else 6)
            frames.append((np.dstack(planes) - zero) / scale @ np.linalg.inv(matrix).T)
    return np.array(frames)


def bar_error(path):
    """The largest of any frame, in 8-bit codes."""
    return np.abs(255 * played(path)[:, 20, 8::16] - BARS).max()
