"""FC4: Hu, Wang and Lin, "Fully convolutional color constancy with confidence-weighted pooling", 2017."""

from dataclasses import dataclass

from steadywhite.estimators.learned.published import Network


@dataclass(frozen=True, kw_only=True)
class FC4(Network):
    """SqueezeNet estimates the light in each cell of a grid. The evidence is the confidence of each cell."""

    kind = "fc4"
