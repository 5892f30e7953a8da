"""Colour spaces by the numbers of ITU-T H.273, which HEIF, PNG and video share."""

import numpy as np

from steadywhite.color import curves
from steadywhite.color.spaces import SPACES, SRGB, ColorSpace

_P3 = (0.680, 0.320, 0.265, 0.690, 0.150, 0.060)
_SMPTE_C = (0.63, 0.34, 0.31, 0.595, 0.155, 0.07)
_ILLUMINANT_C = (0.310, 0.316)
# SMPTE ST 428-1 also has a constant factor, which a white balance does not notice.
_CINEMA = curves.PowerCurve(2.6)
_PRIMARIES = {
    1: SRGB,
    4: ColorSpace.from_primaries("bt470m", curves.BT709, (0.67, 0.33, 0.21, 0.71, 0.14, 0.08), _ILLUMINANT_C),
    5: ColorSpace.from_primaries("bt601-625", curves.BT709, (0.64, 0.33, 0.29, 0.60, 0.15, 0.06)),
    **dict.fromkeys((6, 7), ColorSpace.from_primaries("bt601-525", curves.BT709, _SMPTE_C)),
    8: ColorSpace.from_primaries(
        "film", curves.BT709, (0.681, 0.319, 0.243, 0.692, 0.145, 0.049), _ILLUMINANT_C
    ),
    9: SPACES["bt2020"],
    10: ColorSpace.from_primaries("cinema-xyz", _CINEMA, (1, 0, 0, 1, 0, 0), (1 / 3, 1 / 3)),
    11: ColorSpace.from_primaries("dci-p3", _CINEMA, _P3, (0.314, 0.351)),
    12: SPACES["display-p3"],
    22: ColorSpace.from_primaries("ebu3213", curves.BT709, (0.63, 0.34, 0.295, 0.605, 0.155, 0.077)),
}


def _logarithmic(decades: float) -> curves.Curve:
    light = 10 ** (decades * np.linspace(-1, 0, 256))
    return curves.SampledCurve((0.0, *light[1:].tolist()))


_CURVES: dict[int, curves.Curve] = {
    **dict.fromkeys((1, 6, 11, 12, 14, 15), curves.BT709),
    4: curves.PowerCurve(2.2),
    5: curves.PowerCurve(2.8),
    7: curves.PowerCurve(1 / 0.45, 0.1115, 4.0, 0.0913),
    8: curves.LINEAR,
    9: _logarithmic(2),
    10: _logarithmic(2.5),
    13: curves.SRGB,
    16: curves.PQ,
    17: _CINEMA,
    18: curves.HLG,
}


def are_known(primaries: int, transfer: int) -> bool:
    return primaries in _PRIMARIES and transfer in _CURVES


def space_of_code_points(primaries: int, transfer: int) -> ColorSpace:
    """What is unspecified or unknown is taken from sRGB."""
    curve, matrix = _CURVES.get(transfer, curves.SRGB), _PRIMARIES.get(primaries, SRGB).matrix
    known = (*SPACES.values(), *_PRIMARIES.values())
    named = (space for space in known if (space.curve, space.matrix) == (curve, matrix))
    return next(named, ColorSpace(f"h273-{primaries}-{transfer}", curve, matrix))


def code_points_of(space: ColorSpace) -> tuple[int, int] | None:
    """(primaries, transfer), if the space has such numbers."""
    primaries = [code for code, known in _PRIMARIES.items() if known.matrix == space.matrix]
    transfers = [code for code, curve in _CURVES.items() if curve == space.curve]
    return (primaries[0], transfers[0]) if primaries and transfers else None
