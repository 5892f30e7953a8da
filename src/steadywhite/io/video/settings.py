"""What a user may choose about reading and encoding. This file imports nothing heavy."""

from dataclasses import dataclass

from steadywhite.errors import UsageError, unknown_name

PRESETS = ("ultrafast", "superfast", "veryfast", "faster", "fast", "medium", "slow", "slower", "veryslow")
CODECS = ("h264", "hevc", "vp9", "av1", "prores", "ffv1")


@dataclass(frozen=True)
class EncoderSettings:
    """None is the default: the input's codec, at a quality where the loss is hard to see."""

    codec: str | None = None
    crf: float | None = None
    preset: str | None = None

    def __post_init__(self) -> None:
        if self.codec not in (None, *CODECS):
            raise unknown_name("codec", self.codec, CODECS)
        if self.preset not in (None, *PRESETS):
            raise unknown_name("preset", self.preset, PRESETS)
        if self.crf is not None and not 0 <= self.crf <= 51:
            raise UsageError(f"crf runs from 0 (best) to 51 (smallest); got {self.crf:g}")
        if self.codec in ("prores", "ffv1"):
            if self.preset:
                raise UsageError(f"--preset does not go with --codec {self.codec}, which has one speed")
            if self.crf is not None and (self.crf or self.codec == "prores"):
                raise UsageError(f"--crf does not go with --codec {self.codec}, which has one quality")


@dataclass(frozen=True)
class Span:
    """A part of a video, in seconds from its beginning. By default all of it."""

    start: float | None = None
    duration: float | None = None

    @property
    def is_whole(self) -> bool:
        return not self.start and self.duration is None


WHOLE = Span()
