"""The start of a JPEG XL codestream (ISO/IEC 18181-1): what OpenImageIO tells too late, or not at all."""

from typing import NamedTuple

_ASPECTS = (None, (1, 1), (12, 10), (4, 3), (3, 2), (16, 9), (5, 4), (2, 1))
_Choices = tuple[tuple[int, int], ...]
_SIDE = ((1, 9), (1, 13), (1, 18), (1, 30))
_PREVIEW_SIDE = ((1, 6), (65, 8), (321, 10), (1345, 12))
_PREVIEW_EIGHTHS = ((16, 0), (32, 0), (1, 5), (33, 9))


class Header(NamedTuple):
    """`xyb` marks the colour model of lossy files. Reading stops at an animation or another channel.

    `premultiplied_at` counts the bits before that flag, which plain 8-bit alpha does not have.
    """

    width: int
    height: int
    animated: bool = False
    other_channels: bool = False
    premultiplied: bool = False
    premultiplied_at: int = 0
    xyb: bool = True
    has_icc: bool = False


class _Bits:
    def __init__(self, data: bytes) -> None:
        self._rest, self.position = int.from_bytes(data, "little"), 0

    def take(self, count: int = 1) -> int:
        self._rest, value = divmod(self._rest, 1 << count)
        self.position += count
        return value

    def choice(self, choices: _Choices) -> int:
        """Two bits choose an offset, and how many bits to add to it."""
        offset, count = choices[self.take(2)]
        return offset + self.take(count)

    def size(self, preview: bool = False) -> tuple[int, int]:
        def side() -> int:
            if in_eighths:
                return 8 * (self.choice(_PREVIEW_EIGHTHS) if preview else 1 + self.take(5))
            return self.choice(_PREVIEW_SIDE if preview else _SIDE)

        in_eighths = self.take()
        height, aspect = side(), _ASPECTS[self.take(3)]
        return height * aspect[0] // aspect[1] if aspect else side(), height

    def skip_depth(self) -> None:
        floating = self.take()
        self.choice(((0, 0), (0, 0), (0, 0), (1, 6)))
        self.take(4 * floating)


def read_header(codestream: bytes) -> Header:
    bits = _Bits(codestream[:2048])
    bits.take(16)  # the signature
    header = Header(*bits.size())
    if bits.take():  # all is as by default
        return header
    if bits.take():
        bits.take(3)  # the orientation, which the decoder applies
        for preview in (False, True):
            if bits.take():
                bits.size(preview)
        if bits.take():
            return header._replace(animated=True)
    bits.skip_depth()
    bits.take()
    if (extra_channels := bits.choice(((0, 0), (1, 0), (2, 4), (1, 12)))) > 1:
        return header._replace(other_channels=True)
    if extra_channels and not bits.take():  # other than plain 8-bit alpha
        if bits.take(2):
            return header._replace(other_channels=True)
        bits.skip_depth()
        bits.choice(((0, 0), (3, 0), (4, 0), (1, 3)))
        bits.take(8 * bits.choice(((0, 0), (0, 4), (16, 5), (48, 10))))  # its name
        header = header._replace(premultiplied_at=bits.position, premultiplied=bool(bits.take()))
    return header._replace(xyb=bool(bits.take()), has_icc=bool(not bits.take() and bits.take()))
