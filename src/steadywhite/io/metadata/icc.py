"""ICC profiles to colour spaces, and back."""

import struct
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from steadywhite.arrays import Array, Floats
from steadywhite.color import curves
from steadywhite.color.code_points import are_known, space_of_code_points
from steadywhite.color.cones import adapt_xyz
from steadywhite.color.spaces import D65, SPACES, SRGB, ColorSpace, xy_to_xyz
from steadywhite.errors import notify
from steadywhite.io.metadata.profile_mapping import ProfileMapping, ProfileTable

PROFILE_WHITE = np.array([0.9642, 1.0, 0.8249])
_RAMP = np.linspace(0, 1, 1024)
_USUAL_CURVES = (curves.SRGB, curves.BT709, curves.ADOBE_RGB, curves.PROPHOTO, curves.LINEAR)


@dataclass(frozen=True)
class _ExtendedCurve(curves.SampledCurve):
    """It carries on above 1 as the power that it ends with, so that bright floats survive."""

    @cached_property
    def _end(self) -> tuple[float, float]:
        top, below = self.samples[-1], float(super()._decode(np.array(0.95)))
        return top, max(float(np.log(max(below, 1e-9) / top) / np.log(0.95)), 0.2)

    def _decode(self, stored: Array) -> Array:
        return np.asarray(super()._decode(stored) * np.maximum(stored, 1) ** self._end[1])

    def _encode(self, light: Array) -> Array:
        top, power = self._end
        return np.asarray(super()._encode(light) * np.maximum(light / top, 1) ** (1 / power))


@dataclass(frozen=True)
class Profile:
    """What a profile says of the values that it comes with.

    `mapping` is None where `space` says it all. `narrow_range` puts black at 16 and white at 235 of 255.
    """

    space: ColorSpace
    mapping: ProfileMapping | None = None
    narrow_range: bool = False


def read_profile(profile: bytes | None) -> Profile | None:
    """None without a usable profile. The space of a grey profile is its curve on sRGB's primaries."""
    if not profile:
        return None
    try:
        return _read_profile(profile)
    except (ValueError, LookupError, RuntimeError, struct.error):
        notify("its ICC profile is damaged, so it was taken as sRGB")
        return None


def space_of_profile(profile: bytes | None) -> ColorSpace | None:
    known = read_profile(profile)
    return known.space if known else None


@lru_cache(maxsize=16)
def _read_profile(profile: bytes) -> Profile:
    """As in colour management, code points outrank a table, and a table outranks the matrix."""
    (count,) = struct.unpack_from(">I", profile, 128)
    entries = (struct.unpack_from(">4sII", profile, 132 + 12 * index) for index in range(min(count, 200)))
    tags = {name: profile[offset : offset + size] for name, offset, size in entries}
    if b"cicp" in tags and are_known(*tags[b"cicp"][8:10]):
        primaries, transfer, _, full_range = tags[b"cicp"][8:12]
        return Profile(space_of_code_points(primaries, transfer), narrow_range=not full_range)
    if profile[16:20] == b"GRAY":
        return Profile(_space(_curve(tags[b"kTRC"]), SRGB.to_xyz))
    if b"A2B0" in tags or b"D2B0" in tags:
        table = ProfileTable.of(profile, PROFILE_WHITE)
        channels, to_xyz = tuple(map(_sampled, table.ramps(_RAMP))), table.to_xyz
        needed = None if table.follows(channels) else table
    else:
        channels = tuple(_curve(tags[name]) for name in (b"rTRC", b"gTRC", b"bTRC"))
        to_xyz, needed = np.array([_fixed(tags[name], 8)[:3] for name in (b"rXYZ", b"gXYZ", b"bXYZ")]).T, None
    if needed is None and all(_alike(curve, channels[1]) for curve in channels):
        return Profile(_space(channels[1], to_xyz))
    plain = curves.LINEAR if channels[1] == curves.LINEAR else curves.SRGB
    return Profile(replace(_space(plain, to_xyz), name="icc"), ProfileMapping(plain, channels, needed))


def _alike(one: curves.Curve, other: curves.Curve) -> bool:
    """Profiles round their numbers, so each maker's sRGB is slightly different."""
    return one == other or bool(np.abs(one.decode(_RAMP) - other.decode(_RAMP)).max() < 3e-4)


def _space(curve: curves.Curve, to_xyz: Floats) -> ColorSpace:
    space = ColorSpace.rendered("icc", curve, to_xyz)
    if not (np.isfinite(space.to_xyz).all() and np.linalg.cond(space.to_xyz) < 1e3):
        raise ValueError("no three primaries")
    for named in SPACES.values():
        same_primaries = named.matrix is not None and np.abs(named.to_xyz - space.to_xyz).max() < 2e-3
        if same_primaries and _alike(named.curve, curve):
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
    if kind >= 3 and abs(a + b - 1) < 1e-4 and min(a, c) > 0 and not (e or f):
        return _usual(curves.PowerCurve(gamma, b / a, 1 / c, d))
    power = np.maximum(a * _RAMP + b, 0) ** gamma
    return _sampled(power + c if kind < 3 else np.where(d <= _RAMP, power + e, c * _RAMP + f))


def _sampled(light: Floats) -> curves.Curve:
    # A slight slope keeps a flat toe invertible.
    strict = np.maximum.accumulate(light) + np.linspace(0, 1e-7, len(light))
    return _usual(_ExtendedCurve(tuple(strict.tolist())))


def _usual(curve: curves.Curve) -> curves.Curve:
    return next((usual for usual in _USUAL_CURVES if _alike(usual, curve)), _rising(curve))


def _rising(curve: curves.Curve) -> curves.Curve:
    if not 0.5 < curve.decode(1.0) - curve.decode(0.0) < 2:
        raise ValueError("not a transfer curve")
    return curve


def lab_to_xyz(lab: Array) -> Floats:
    """CIELAB to XYZ, both under the profile white, D50."""
    lightness = (lab[..., 0] + 16) / 116
    roots = np.stack([lightness + lab[..., 1] / 500, lightness, lightness - lab[..., 2] / 200], axis=-1)
    return np.asarray(PROFILE_WHITE * np.where(roots > 6 / 29, roots**3, (roots - 4 / 29) * 108 / 841))


def to_profile_xyz(space: ColorSpace) -> Floats:
    return adapt_xyz(xy_to_xyz(D65), PROFILE_WHITE) @ space.to_xyz


def cmyk_to_srgb(ink: Array, profile: bytes | None) -> tuple[Array, str]:
    """sRGB of the same type, through the profile if it is one for CMYK; and what to tell of it."""
    import imagecodecs

    if not profile or profile[16:20] != b"CMYK":
        paper = 1 - ink / np.float32(top := np.iinfo(ink.dtype).max)
        rgb = np.rint(top * paper[..., :3] * paper[..., 3:]).astype(ink.dtype)
        return rgb, "CMYK with no profile was converted to sRGB, so its colours are approximate"
    rgb = imagecodecs.cms_transform(
        np.ascontiguousarray(ink),
        profile,
        imagecodecs.cms_profile("srgb"),
        colorspace="cmyk",
        outcolorspace="rgb",
        intent=imagecodecs.CMS.INTENT.RELATIVE_COLORIMETRIC,
        flags=imagecodecs.CMS.FLAGS.BLACKPOINTCOMPENSATION,
    )
    return rgb, "CMYK was converted to sRGB"


@lru_cache(maxsize=16)
def profile_of_space(space: ColorSpace) -> bytes:
    """A version 2 display profile."""

    def xyz(values: Floats) -> bytes:
        return b"XYZ \0\0\0\0" + np.rint(values * 65536).astype(">i4").tobytes()

    name = space.name.encode() + b"\0"
    samples = np.rint(np.clip(space.curve.decode(_RAMP), 0, 1) * 65535).astype(">u2")
    curve = space.curve
    if isinstance(curve, curves.PowerCurve) and curve == curves.PowerCurve(round(256 * curve.gamma) / 256):
        # One number states a plain power exactly.
        samples = np.array([256 * curve.gamma], ">u2")
    tags = {
        b"desc": struct.pack(">4s4xI", b"desc", len(name)) + name + bytes(78),
        b"cprt": b"text\0\0\0\0No copyright\0",
        b"wtpt": xyz(PROFILE_WHITE),
        **dict(zip((b"rXYZ", b"gXYZ", b"bXYZ"), map(xyz, to_profile_xyz(space).T), strict=True)),
        **dict.fromkeys(
            (b"rTRC", b"gTRC", b"bTRC"), struct.pack(">4s4xI", b"curv", samples.size) + samples.tobytes()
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
