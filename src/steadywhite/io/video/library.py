"""What PyAV 18 and later versions do or declare differently."""

from fractions import Fraction
from typing import Any

import av

# Tags need not be UTF-8. From version 19 on, PyAV keeps their bytes unasked, and has no such argument.
ANY_TEXT: dict[str, Any] = {"metadata_errors": "surrogateescape"} if av.__version__.startswith("18.") else {}


def fraction(ratio: Any) -> Fraction:
    """Of a `Fraction`, an `AVRational` or None. What is not set is 0."""
    return Fraction(ratio.numerator, ratio.denominator) if ratio else Fraction(0)


def stream_of(packet: "av.Packet[Any]") -> Any:
    """Every packet that was read from a file has one."""
    assert packet.stream is not None
    return packet.stream
