"""SIIE: Afifi and Brown, "Sensor-independent illumination estimation for DNN models", 2019."""

from dataclasses import dataclass

from steadywhite.estimators.learned.published import Network


@dataclass(frozen=True, kw_only=True)
class SIIE(Network):
    """One network maps the camera's colours to a space of its own; another finds the light there."""

    kind = "siie"
