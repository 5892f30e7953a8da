"""One estimator for indoor scenes and another for outdoor ones.

S. Bianco, G. Ciocca, C. Cusano and R. Schettini, "Improving color constancy using indoor-outdoor image
classification", IEEE Transactions on Image Processing 17, 2008.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from steadywhite.arrays import Floats
from steadywhite.errors import FileError
from steadywhite.estimators.base import Estimator
from steadywhite.estimators.classical.edge_based import PAPER_SIDE
from steadywhite.estimators.combining.candidates import Candidates
from steadywhite.geometry.classifier import Classifier
from steadywhite.pixels.picture import Picture


@dataclass(frozen=True, kw_only=True)
class IndoorOutdoor(Estimator):
    """Without a given `place`, the stage network says which it is; `model` is one of your own.

    Several parameters of the method for `indoor` or `outdoor` are parted by a semicolon.
    """

    place: Literal["predicted", "indoor", "outdoor"] = "predicted"
    indoor: str = "shades-of-gray"
    outdoor: str = "gray-edge-2:sigma=5"
    model: Path | None = None
    max_side: int | None = PAPER_SIDE

    @property
    def trained_on(self) -> tuple[str, ...]:
        return Candidates.parse(f"{self.indoor}+{self.outdoor}").trained_on

    def estimate(self, picture: Picture) -> Floats:
        method = self.indoor if self._is_indoor(picture) else self.outdoor
        light: Floats = Candidates.parse(method).estimates(picture)[0, 0]
        return light

    def _is_indoor(self, picture: Picture) -> bool:
        if self.place != "predicted":
            return self.place == "indoor"
        classifier = Classifier(self.model)
        if (chance := classifier(picture).indoor) is None:
            raise FileError(classifier.model.path, "was not trained to tell indoor from outdoor")
        return chance > 0.5
