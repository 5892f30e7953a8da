"""ICC profiles to colour spaces, and back."""

import io
import struct
from functools import lru_cache

import numpy as np
from PIL import Image, ImageCms

from steadywhite.arrays import Array, Floats
from steadywhite.color import curves
from steadywhite.color.cones import adapt_xyz
from steadywhite.color.spaces import D65, SPACES, SRGB, ColorSpace, xy_to_xyz
from steadywhite.errors import notify

PROFILE_WHITE = np.array([0.9642, 1.0, 0.8249])
_RAMP = np.linspace(0, 1, 1024)


def space_of_profile(profile: bytes | None) -> ColorSpace | None:
    """None without a profile. The space of a grey profile is its curve on sRGB's primaries."""
    if not profile:
        return None
    try:
        return _space_of_profile(profile)
    except (ValueError, KeyError, IndexError, OSError, struct.error, ImageCms.PyCMSError):
        notify("its ICC profile is damaged, so it was taken as sRGB")
        return None


@lru_cache(maxsize=16)
def _space_of_profile(profile: bytes) -> ColorSpace:
    (count,) = struct.unpack_from(">I", profile, 128)
    entries = (struct.unpack_from(">4sII", profile, 132 + 12 * index) for index in range(min(count, 200)))
    tags = {name: profile[offset : offset + size] for name, offset, size in entries}
    if profile[16:20] == b"GRAY":
        curve, to_xyz = _curve(tags[b"kTRC"]), SRGB.to_xyz
    elif b"gTRC" in tags:
        curve = _curve(tags[b"gTRC"])
        to_xyz = np.array([_fixed(tags[name], 8)[:3] for name in (b"rXYZ", b"gXYZ", b"bXYZ")]).T
    else:
        curve, to_xyz = _measured(profile)
    space = ColorSpace.rendered("icc", curve, to_xyz)
    if not (np.isfinite(space.to_xyz).all() and np.linalg.cond(space.to_xyz) < 1e3):
        raise ValueError("no three primaries")
    # Profiles round their numbers, so each maker's sRGB is slightly different.
    for named in SPACES.values():
        same_primaries = named.matrix is not None and np.allclose(named.to_xyz, space.to_xyz, atol=2e-3)
        if same_primaries and np.allclose(named.curve.decode(_RAMP), curve.decode(_RAMP), atol=3e-4):
            return named
    return space


def _fixed(tag: bytes, offset: int) -> Floats:
    return np.asarray(np.frombuffer(tag, ">i4", (len(tag) - offset) // 4, offset) / 65536)


def _curve(tag: bytes) -> curves.Curve:
    if tag[:4] == b"curv":
        samples = np.frombuffer(tag, ">u2", struct.unpack_from(">I", tag, 8)[0], 12)
        if samples.size < 2:
            return _rising(curves.PowerCurve(int(samples[0]) / 256) if samples.size else curves.LINEAR)
        return _sampled(samples / 65535)
    kind, numbers = struct.unpack_from(">H", tag, 8)[0], _fixed(tag, 12).tolist()
    if kind == 0:
        return _rising(curves.PowerCurve(numbers[0]))
    gamma, a, b, c, d, e, f = [*numbers[: (1, 3, 4, 5, 7)[kind]], 0, 0, 0, 0][:7]
    power = np.maximum(a * _RAMP + b, 0) ** gamma
    return _sampled(power + c if kind < 3 else np.where(d <= _RAMP, power + e, c * _RAMP + f))


def _sampled(light: Floats) -> curves.Curve:
    # A slight slope keeps a flat toe invertible.
    strict = np.maximum.accumulate(light) + np.linspace(0, 1e-7, len(light))
    return _rising(curves.SampledCurve(tuple(strict.tolist())))


def _rising(curve: curves.Curve) -> curves.Curve:
    if not 0.5 < curve.decode(1.0) - curve.decode(0.0) < 2:
        raise ValueError("not a transfer curve")
    return curve


def _measured(profile: bytes) -> tuple[curves.Curve, Floats]:
    """The curve and matrix nearest to a profile made of tables, from its greys and primaries."""
    greys = np.repeat(np.arange(0, 256, 15)[:, None], 3, axis=1)
    probe = Image.fromarray(np.vstack([255 * np.eye(3), greys]).astype(np.uint8)[None])
    to_lab = ImageCms.buildTransform(
        io.BytesIO(profile),
        ImageCms.createProfile("LAB"),
        "RGB",
        "LAB",
        ImageCms.Intent.RELATIVE_COLORIMETRIC,
    )
    stored = np.frombuffer(to_lab.apply(probe).tobytes(), np.uint8).reshape(-1, 3)
    xyz = lab_to_xyz(np.column_stack([stored[:, 0] / 2.55, stored[:, 1:].view(np.int8)]))
    root = np.interp(_RAMP, greys[:, 0] / 255, np.sqrt(np.maximum(xyz[3:, 1] - xyz[3, 1], 0)))
    primaries = (xyz[:3] - xyz[3]).T
    return _sampled((root / root[-1]) ** 2), primaries * np.linalg.solve(primaries, PROFILE_WHITE)


def lab_to_xyz(lab: Array) -> Floats:
    """CIELAB to XYZ, both under the profile white, D50."""
    lightness = (lab[..., 0] + 16) / 116
    roots = np.stack([lightness + lab[..., 1] / 500, lightness, lightness - lab[..., 2] / 200], axis=-1)
    return np.asarray(PROFILE_WHITE * np.where(roots > 6 / 29, roots**3, (roots - 4 / 29) * 108 / 841))


def to_profile_xyz(space: ColorSpace) -> Floats:
    return adapt_xyz(xy_to_xyz(D65), PROFILE_WHITE) @ space.to_xyz


def cmyk_to_srgb(ink: Image.Image, profile: bytes | None) -> Array:
    """8-bit sRGB, through the profile if there is one."""
    if not profile:
        notify("CMYK with no profile was converted to sRGB, so its colours are approximate")
        return np.array(ink.convert("RGB"))
    notify("CMYK was converted to sRGB")
    intent, flags = ImageCms.Intent.RELATIVE_COLORIMETRIC, ImageCms.Flags.BLACKPOINTCOMPENSATION
    srgb = ImageCms.createProfile("sRGB")
    return np.array(
        ImageCms.buildTransform(io.BytesIO(profile), srgb, "CMYK", "RGB", intent, flags).apply(ink)
    )


@lru_cache(maxsize=16)
def profile_of_space(space: ColorSpace) -> bytes:
    """A version 2 display profile."""

    def xyz(values: Floats) -> bytes:
        return b"XYZ \0\0\0\0" + np.rint(values * 65536).astype(">i4").tobytes()

    name = space.name.encode() + b"\0"
    samples = np.rint(np.clip(space.curve.decode(_RAMP), 0, 1) * 65535).astype(">u2")
    tags = {
        b"desc": struct.pack(">4s4xI", b"desc", len(name)) + name + bytes(78),
        b"cprt": b"text\0\0\0\0No copyright\0",
        b"wtpt": xyz(PROFILE_WHITE),
        **dict(zip((b"rXYZ", b"gXYZ", b"bXYZ"), map(xyz, to_profile_xyz(space).T), strict=True)),
        **dict.fromkeys(
            (b"rTRC", b"gTRC", b"bTRC"), struct.pack(">4s4xI", b"curv", 1024) + samples.tobytes()
        ),
    }
    table, body, start = struct.pack(">I", len(tags)), b"", 132 + 12 * len(tags)
    for signature, content in tags.items():
        table += struct.pack(">4sII", signature, start + len(body), len(content))
        body += content + bytes(-len(content) % 4)
    header = struct.pack(
        ">I4xI12s6H4s28x", start + len(body), 0x02400000, b"mntrRGB XYZ ", 2027, 1, 1, 0, 0, 0, b"acsp"
    )
    return (header + xyz(PROFILE_WHITE)[8:]).ljust(128, b"\0") + table + body
