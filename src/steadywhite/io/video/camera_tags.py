"""What cameras record outside the standard tags: their log curve, and a camcorder's date."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone

from steadywhite.color.spaces import SPACES, ColorSpace

# The first that matches holds.
_LOG_TAGS = {
    rb"com\.apple\.rec2020\.apple-log": "apple-log",
    rb'"CaptureGammaEquation" value="s-log3.*"CaptureColorPrimaries" value="s-gamut3"': "s-log3-s-gamut3",
    rb'"CaptureGammaEquation" value="s-log3': "s-log3",
}
_V_LOG_TAG = b"<CaptureGamma>V-Log"
_START_CODE = b"\0\0\1"
_CAMCORDER_DATA = bytes.fromhex("17ee8c60f84d11d98cd60800200c9a66") + b"MDPM"
_YEAR_AND_MONTH, _DAY_AND_TIME = 0x18, 0x19


def log_space(notes: bytes, full_range: bool) -> ColorSpace | None:
    """The space that a file's tags and boxes name, if it is a log one."""
    # Panasonic's tag is a plain one, which a graded copy may inherit. Such copies have the limited range.
    if full_range and _V_LOG_TAG in notes:
        return SPACES["v-log"]
    names = (name for tag, name in _LOG_TAGS.items() if re.search(tag, notes, re.DOTALL | re.IGNORECASE))
    return SPACES.get(next(names, ""))


def camcorder_message(packet: bytes) -> bytes:
    """The H.264 unit in which an AVCHD camera gives its date, model and settings. Empty if there is none."""
    if _CAMCORDER_DATA not in packet:
        return b""
    units = (unit.rstrip(b"\0") for unit in packet.split(_START_CODE))
    return next((unit for unit in units if unit.startswith(b"\6\5") and _CAMCORDER_DATA in unit), b"")


def with_message(packet: bytes, message: bytes) -> bytes:
    """An H.264 packet that has start codes, with the unit before its other messages and its picture."""
    place = re.search(rb"\x00\x00\x01[\x06\x25\x45\x65]", packet)
    return packet[: place.start()] + _START_CODE + message + packet[place.start() :] if place else packet


def date_tags(message: bytes) -> dict[str, str]:
    """The date in a camcorder's message, as other containers hold it."""
    data = message.replace(b"\0\0\3", b"\0\0").partition(_CAMCORDER_DATA)[2]
    fields = {data[at]: data[at + 1 : at + 5] for at in range(1, min(5 * sum(data[:1]), len(data)), 5)}
    with suppress(KeyError, IndexError, ValueError):
        zone, digits = fields[_YEAR_AND_MONTH][0], fields[_YEAR_AND_MONTH][1:] + fields[_DAY_AND_TIME]
        half_hours = (zone & 0x1F) * (-1 if zone & 0x20 else 1) + (2 if zone & 0x40 else 0)
        local = datetime.strptime(digits.hex(), "%Y%m%d%H%M%S").replace(
            tzinfo=timezone(timedelta(minutes=30 * half_hours))
        )
        return {"creation_time": f"{local.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}", "date": local.isoformat()}
    return {}
