"""Join measured changes of light, which are precise but drift, to estimates, which wander but do not."""

from dataclasses import dataclass, field

import numpy as np

from steadywhite.arrays import Floats

# An estimate is off by about 0.08 in log-chroma, and by much the same for some 100 frames on end.
_ESTIMATE_VARIANCE = 0.08**2 * 100
# About 0.2 degrees, and more in a noisy frame.
_DEAD_BAND, _DEAD_BAND_PER_NOISE = 0.004, 0.1
_CALMING = 0.8


@dataclass
class Offset:
    """A Kalman filter for what must be added to the measured light. `precision` 0 means nothing is known."""

    value: complex = 0j
    precision: float = 0.0

    def loosen(self, drift: float) -> None:
        self.precision /= 1 + self.precision * drift

    def observe(self, offset: complex, weight: float) -> None:
        if weight > 0:
            self.precision += weight / _ESTIMATE_VARIANCE
            self.value += (offset - self.value) * weight / _ESTIMATE_VARIANCE / self.precision


@dataclass
class DeadBand:
    """Holds its output exactly still while the input only trembles, and passes real changes whole."""

    held: complex | None = None
    _last: complex = field(default=0j, init=False)
    _activity: float = field(default=0.0, init=False)

    def __call__(self, light: complex, noise: float) -> complex:
        if self.held is None:
            self.held = self._last = light
        radius = _DEAD_BAND + _DEAD_BAND_PER_NOISE * noise
        self._activity = max(_CALMING * self._activity, abs(light - self._last) - radius)
        self._last, radius = light, max(radius - self._activity, 0.0)
        if (distance := abs(light - self.held)) > radius:
            self.held = light + (self.held - light) * radius / distance
        return self.held


def follow_light(
    measured: Floats, drift: Floats, noise: Floats, estimates: Floats, weights: Floats
) -> Floats:
    """The log-chroma of the light in each frame of one shot. Some weight must be above 0."""
    light, seen = _complex(measured), _complex(estimates - measured)
    values, precisions = np.empty((2, len(light)), complex), np.empty((2, len(light)))
    forward, backward = Offset(), Offset()
    for i, j in enumerate(reversed(range(len(light)))):
        forward.loosen(float(drift[i]))
        forward.observe(seen[i], float(weights[i]))
        values[0, i], precisions[0, i] = forward.value, forward.precision
        values[1, j], precisions[1, j] = backward.value, backward.precision
        backward.observe(seen[j], float(weights[j]))
        backward.loosen(float(drift[j]))
    offsets = np.average(values, axis=0, weights=precisions)
    return held_still(measured + np.stack([offsets.real, offsets.imag], axis=-1), noise)


def held_still(chroma: Floats, noise: Floats) -> Floats:
    """Through a dead band in both directions of time, so that a slow change has no lag."""
    lights, noises = _complex(chroma), noise.tolist()
    forward, backward = (
        list(map(DeadBand(), lights, noises)),
        list(map(DeadBand(), lights[::-1], noises[::-1])),
    )
    held = np.add(forward, backward[::-1]) / 2
    return np.stack([held.real, held.imag], axis=-1)


def flicker(measured: Floats, spread: float) -> Floats:
    """What is left after a local straight-line fit, with Gaussian weights of `spread` frames."""
    reach = min(round(3 * spread), len(measured) - 1)
    if reach == 0:
        return np.zeros_like(measured)
    steps = np.arange(-reach, reach + 1.0)
    bell = np.exp(-0.5 * (steps / spread) ** 2)

    def moment(values: Floats, power: int) -> Floats:
        return np.correlate(np.pad(values, reach), bell * steps**power, "valid")

    s0, s1, s2 = (moment(np.ones(len(measured)), power) for power in range(3))
    trend = [(s2 * moment(axis, 0) - s1 * moment(axis, 1)) / (s0 * s2 - s1**2) for axis in measured.T]
    return np.asarray(measured - np.stack(trend, axis=-1))


def _complex(chroma: Floats) -> list[complex]:
    """The two coordinates as one number, which Python handles faster than a small array."""
    return list((chroma[:, 0] + 1j * chroma[:, 1]).tolist())
