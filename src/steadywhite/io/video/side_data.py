"""What travels beside a frame's pixels: its orientation, and HDR metadata."""

import struct
from fractions import Fraction

from av import VideoFrame

from steadywhite.arrays import Array
from steadywhite.errors import notify_loss
from steadywhite.pixels.planes import DisplayMatrix

_NAMES = {
    "DOVI_METADATA": "Dolby Vision metadata",
    "DYNAMIC_HDR_PLUS": "HDR10+ metadata",
    "DYNAMIC_HDR_VIVID": "HDR Vivid metadata",
    "AMBIENT_VIEWING_ENVIRONMENT": "the ambient viewing environment",
    "SPHERICAL": "the 360-degree projection tag",
    "STEREO3D": "the stereo 3D tag",
    "ICC_PROFILE": "the ICC profile",
    "A53_CC": "closed captions",
    "MASTERING_DISPLAY_METADATA": "HDR10 mastering metadata",
    "CONTENT_LIGHT_LEVEL": "HDR10 mastering metadata",
}


def _side_data(frame: VideoFrame) -> dict[str, bytes]:
    return {data.type.name: bytes(data) for data in frame.side_data.values()}


def kinds_of(frame: VideoFrame) -> set[str]:
    """Those that matter to a viewer."""
    return {kind.name for kind in frame.side_data} & _NAMES.keys()


def display_matrix(frame: VideoFrame) -> DisplayMatrix:
    data = frame.side_data.get("DISPLAYMATRIX")
    return None if data is None else struct.unpack("9i", bytes(data))


def turn_of(matrix: DisplayMatrix) -> tuple[bool, bool, bool]:
    """Whether a player swaps rows and columns, and whether it then flips them downwards and across."""
    a, b, _, c, d, *_ = matrix or (1, 0, 0, 0, 1)
    return (True, b < 0, c < 0) if abs(b) > abs(a) else (False, d < 0, a < 0)


def as_shown(stored: Array, matrix: DisplayMatrix) -> Array:
    """An array that lies as the frame is stored, turned as a player shows it."""
    swapped, down, across = turn_of(matrix)
    return (stored.swapaxes(0, 1) if swapped else stored)[:: -1 if down else 1, :: -1 if across else 1]


def hdr10_parameters(frame: VideoFrame, encoder: str) -> list[str]:
    """The mastering display and light levels, as x264, x265 and SVT-AV1 each spell them."""
    found, parameters = _side_data(frame), []
    if data := found.get("MASTERING_DISPLAY_METADATA"):
        rx, ry, gx, gy, bx, by, wx, wy, low, high = (
            Fraction(top, bottom or 1) for top, bottom in struct.iter_unpack("2i", data[:80])
        )
        pairs = {"G": (gx, gy), "B": (bx, by), "R": (rx, ry), "WP": (wx, wy), "L": (high, low)}

        def number(name: str, value: Fraction) -> str:
            if encoder == "libsvtav1":
                return f"{float(value):.4f}"
            return str(round(value * (10_000 if name == "L" else 50_000)))

        display = "".join(f"{name}({number(name, x)},{number(name, y)})" for name, (x, y) in pairs.items())
        parameters.append(f"{'master' if encoder == 'libx265' else 'mastering'}-display={display}")
    if data := found.get("CONTENT_LIGHT_LEVEL"):
        key = {"libx264": "cll", "libx265": "max-cll"}.get(encoder, "content-light")
        parameters.append("{}={},{}".format(key, *struct.unpack("2I", data[:8])))
    return parameters


def notify_lost(kinds: set[str]) -> None:
    for name in dict.fromkeys(name for kind, name in _NAMES.items() if kind in kinds):
        notify_loss(f"{name} cannot be carried over")
