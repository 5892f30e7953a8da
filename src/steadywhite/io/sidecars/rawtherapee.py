"""RawTherapee keeps a temperature and a green factor, both of its own kind, in NAME.EXT.pp3."""

import re
from pathlib import Path

import numpy as np
from numpy.polynomial.polynomial import polyval
from PIL.ExifTags import Base

from steadywhite.arrays import Floats
from steadywhite.color.spaces import SRGB
from steadywhite.io.sidecars.balance import Balance, Edited, beside, tell_out_of_range

# Its lights are black bodies up to 4000 K and daylight above. Their x and y as cubics in 1000 / kelvin,
# fitted to the temperatures and greens that version 5.9 reports for known lights.
_BLACK_BODY_UP_TO = 4000
_BLACK_BODY = ((0.14363, 1.13878, -0.80369, 0.13872), (0.15036, 1.39259, -2.37235, 1.23936))
_DAYLIGHT = ((0.23627, 0.20423, 2.47031, -3.74506), (0.24018, 0.30323, 2.60891, -6.45872))
_D65 = 21
_KELVINS, _GREENS = np.arange(1500, 25_001), (0.02, 10.0)
# A sidecar takes the place of the default profile, so a new one has that profile's look. Its
# correction of colour fringes is left out, as it shifts the balance by more than a degree.
_NEW = b"""[Version]
AppVersion=5.9
Version=349

[Exposure]
HistogramMatching=true

[HLRecovery]
Enabled=true
Method=Blend

[LensProfile]
LcMode=lfauto
UseDistortion=true
UseVignette=true
UseCA=false

[Color Management]
ApplyLookTable=true
ApplyBaselineExposureOffset=true
ApplyHueSatMap=true

[PostDemosaicSharpening]
Enabled=true
"""
_SECTION = re.compile(r"^(?:\xef\xbb\xbf)?[ \t]*\[White Balance\].*(?:\n(?![ \t]*\[).*)*", re.MULTILINE)


def path_for(source: Path) -> Path:
    return beside(source, ".pp3")


def with_balance(old: bytes | None, balance: Balance) -> Edited:
    balance.require_matrix("RawTherapee")
    # Latin-1 gives every byte back as it was.
    text = (old or _NEW).decode("latin-1")
    if "\0" in text or not re.search(r"\[.+\]", text):
        raise ValueError("it is not a RawTherapee profile")
    newline = "\r\n" if "\r\n" in text else "\n"
    if not _SECTION.search(text):
        text += newline * (1 if text.endswith("\n") else 2) + "[White Balance]" + newline
    *_, found = _SECTION.finditer(text)
    section = found[0].rstrip()
    stated = dict(re.findall(r"^[ \t]*(\w+)[ \t]*=[ \t]*(.*?)\s*$", section, re.MULTILINE))
    kelvin, green = _sliders(_as_it_sees(balance))
    values = {"Enabled": "true", "Setting": "Custom", "Temperature": str(kelvin), "Green": f"{green:.3f}"}
    values["Equal"] = "1"
    if old and all(_same(stated.get(key, ""), value) for key, value in values.items()):
        return Edited(old)
    # 5.9 has only this observer, and later versions must be told.
    for key, value in (values | {"StandardObserver": "TEN_DEGREES"}).items():
        section, count = re.subn(rf"(?m)^([ \t]*{key}[ \t]*=[ \t]*)[^\r\n]*", rf"\g<1>{value}", section)
        section += "" if count else f"{newline}{key}={value}"
    automatic = re.fullmatch(r"Camera|[Aa]ut.*", stated.get("Setting", "Camera"))
    text = text[: found.start()] + section + text[found.start() + len(found[0].rstrip()) :]
    return Edited(text.encode("latin-1"), not automatic or stated.get("Enabled") == "false")


def _as_it_sees(balance: Balance) -> Floats:
    """The light in linear sRGB. Of a DNG it takes one matrix, with no analog balance or calibration."""
    dng, to_xyz = balance.photo.dng, balance.light.space.to_xyz
    if dng is not None:
        first, second = dng.numbers(Base.ColorMatrix1), dng.numbers(Base.ColorMatrix2)
        matrix = first if dng.tags.get(Base.CalibrationIlluminant1) == _D65 or not second.size else second
        to_xyz = np.linalg.inv(matrix.reshape(3, 3)) if matrix.size == 9 else to_xyz
    return np.linalg.solve(SRGB.to_xyz, to_xyz @ balance.light_by_one_white)


def _same(stated: str, wanted: str) -> bool:
    """RawTherapee saves numbers with all the digits of a double."""
    try:
        return abs(float(stated) - float(wanted)) < 5e-4
    except ValueError:
        return stated == wanted


def _sliders(light: Floats) -> tuple[int, float]:
    """The temperature whose light has this blue over red in linear sRGB, and how much greener that is."""
    black_body, daylight = (
        polyval(1000 / _KELVINS, np.transpose(terms)) for terms in (_BLACK_BODY, _DAYLIGHT)
    )
    x, y = np.where(_KELVINS <= _BLACK_BODY_UP_TO, black_body, daylight)
    red, green, blue = np.linalg.solve(SRGB.to_xyz, [x, y, 1 - x - y])
    best = int(np.abs(np.arctan2(blue, red) - np.arctan2(light[2], light[0])).argmin())
    factor = (
        green[best] / np.hypot(red[best], blue[best]) * np.hypot(light[0], light[2]) / max(light[1], 1e-9)
    )
    if best in (0, len(_KELVINS) - 1) or not _GREENS[0] <= factor <= _GREENS[1]:
        tell_out_of_range("RawTherapee")
    return int(_KELVINS[best]), float(np.clip(factor, *_GREENS))
