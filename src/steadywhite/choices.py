"""The options that take one of a few words. This file imports nothing heavy, as `--help` reads it."""

from enum import StrEnum
from typing import Self

from steadywhite.errors import unknown_name


class Choice(StrEnum):
    @classmethod
    def of(cls, word: str) -> Self:
        """The member for a word in any letter case, or an error that lists the valid ones."""
        try:
            return cls(str(word).strip().lower().replace("_", "-"))
        except ValueError:
            raise unknown_name(cls.__name__.lower(), word, cls) from None


class Mode(Choice):
    """The ways to balance a video or a sequence."""

    FOLLOW = "follow"
    SHOT = "shot"
    FILE = "file"
    DEFLICKER = "deflicker"
    PER_FRAME = "per-frame"


class Caution(Choice):
    """How sure an estimate must be before it changes a picture."""

    HIGH = "high"
    NORMAL = "normal"
    NONE = "none"


class Editor(Choice):
    """The RAW editors whose sidecars can be written."""

    DARKTABLE = "darktable"
    RAWTHERAPEE = "rawtherapee"
    LIGHTROOM = "lightroom"
