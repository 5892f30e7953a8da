"""What a user may choose about a written photo. This file imports nothing heavy."""

from dataclasses import dataclass

from steadywhite.errors import UsageError


@dataclass(frozen=True)
class PhotoSettings:
    """`quality` is for lossy formats. `output_space` names the space that a RAW file is developed to."""

    quality: int | None = None
    output_space: str | None = None

    def __post_init__(self) -> None:
        if self.quality is not None and not 1 <= self.quality <= 100:
            raise UsageError(f"quality runs from 1 to 100; got {self.quality}")
