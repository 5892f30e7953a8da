"""Colour spaces by the numbers of ITU-T H.273, which HEIF, PNG and video share."""

from steadywhite.color import curves
from steadywhite.color.spaces import SPACES, SRGB, ColorSpace

_PRIMARIES = {
    1: SRGB,
    5: ColorSpace.from_primaries("bt601-625", curves.BT709, (0.64, 0.33, 0.29, 0.60, 0.15, 0.06)),
    6: ColorSpace.from_primaries("bt601-525", curves.BT709, (0.63, 0.34, 0.31, 0.595, 0.155, 0.07)),
    9: SPACES["bt2020"],
    12: SPACES["display-p3"],
}
_CURVES: dict[int, curves.Curve] = {
    **dict.fromkeys((1, 6, 14, 15), curves.BT709),
    4: curves.PowerCurve(2.2),
    5: curves.PowerCurve(2.8),
    8: curves.LINEAR,
    13: curves.SRGB,
    16: curves.PQ,
    18: curves.HLG,
}


def space_of_code_points(primaries: int, transfer: int) -> ColorSpace:
    """What is unspecified or unknown is taken from sRGB."""
    curve, matrix = _CURVES.get(transfer, curves.SRGB), _PRIMARIES.get(primaries, SRGB).matrix
    named = (space for space in SPACES.values() if (space.curve, space.matrix) == (curve, matrix))
    return next(named, ColorSpace(f"h273-{primaries}-{transfer}", curve, matrix))


def code_points_of(space: ColorSpace) -> tuple[int, int] | None:
    """(primaries, transfer), if the space has such numbers."""
    primaries = [code for code, known in _PRIMARIES.items() if known.matrix == space.matrix]
    transfers = [code for code, curve in _CURVES.items() if curve == space.curve]
    return (primaries[0], transfers[0]) if primaries and transfers else None
