"""Bianco and Cusano, "Quasi-unsupervised color constancy", 2019."""

from dataclasses import dataclass

from steadywhite.estimators.learned.published import Network


@dataclass(frozen=True, kw_only=True)
class QuasiUnsupervised(Network):
    """A U-Net finds grey things without seeing colour. The evidence is the weight of each pixel."""

    kind = "quasi-unsupervised"
