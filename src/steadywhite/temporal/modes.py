"""The ways to balance a sequence. This file imports nothing heavy, as `--help` reads it."""

from enum import StrEnum

from steadywhite.errors import unknown_name


class Mode(StrEnum):
    FOLLOW = "follow"
    SHOT = "shot"
    DEFLICKER = "deflicker"
    PER_FRAME = "per-frame"


def checked_mode(mode: str) -> Mode:
    try:
        return Mode(str(mode).strip().lower().replace("_", "-"))
    except ValueError:
        raise unknown_name("mode", mode, Mode) from None
