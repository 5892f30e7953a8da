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
        stream.height, stream.width = frames[0].shape[:2]
        stream.pix_fmt = layout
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
