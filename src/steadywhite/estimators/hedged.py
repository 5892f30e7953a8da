"""An estimate that was held back towards grey, with what it was before."""

from dataclasses import dataclass, field, fields, replace

from steadywhite.color.angles import recovery_error
from steadywhite.color.illuminant import Illuminant
from steadywhite.color.spaces import ColorSpace


@dataclass(frozen=True, eq=False)
class Hedged(Illuminant):
    """One picture may be right as it is. Where many show otherwise, `full` is the better guess."""

    full: Illuminant | None = field(default=None, repr=False)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Illuminant) and _plain(self) == _plain(other)

    def __hash__(self) -> int:
        return hash(_plain(self))

    def __repr__(self) -> str:
        return repr(_plain(self))

    def in_space(self, space: ColorSpace) -> Illuminant:
        return hedged(_plain(self).in_space(space), in_full(self).in_space(space))


def hedged(light: Illuminant, full: Illuminant) -> Illuminant:
    return Hedged(light.rgb, light.space, light.confidence, light.evidence, replace(full, evidence=None))


def in_full(light: Illuminant) -> Illuminant:
    return light.full if isinstance(light, Hedged) and light.full else light


def believed_share(light: Illuminant) -> float:
    """About how much of the full cast an estimate keeps, from 0 to 1."""
    kept, full = recovery_error([light.rgb, in_full(light).rgb], (1, 1, 1))
    return float(kept / full) if kept < full else 1.0


def _plain(light: Illuminant) -> Illuminant:
    return Illuminant(*(getattr(light, item.name) for item in fields(Illuminant)))
