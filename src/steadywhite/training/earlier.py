"""Trainings that release 0.1.0 began, when `train auto` trained what is now `histograms`."""

import os
from pathlib import Path

from steadywhite.estimators.learned.histograms import KINDS
from steadywhite.estimators.registry import canonical_name
from steadywhite.model_files import load_model
from steadywhite.training.loop import stored_names

# What the shipped model for rendered pictures had seen. Its checkpoints are known by this.
RENDERED_TAGS = (
    *("1617d36ce83f86d0", "1e01950ef303a29b", "680fafd3a7519de5", "8884ce88266e3430"),
    *("a1bb01850b137e9d", "d39db012e54f507a", "e721e6f1b25f0b88", "intel-tau", "nus"),
)


def as_first_described(recipe: str) -> str:
    """Checkpoints are known by their recipe's description, so that keeps its first name."""
    return recipe.replace("HistogramsRecipe(", "AutoRecipe(")


def means_histograms(method: str, start: str | os.PathLike[str] | None, checkpoint: Path) -> bool:
    """Whether a `train auto` command has the parameters, the start or the checkpoint of that design."""
    name, _, parameters = method.lower().partition(":")
    if canonical_name(name) != "auto":
        return False
    given = {pair.partition("=")[0].strip() for pair in parameters.split(",")}
    if given & {"width", "domain"} or "histograms.chromas" in stored_names(checkpoint):
        return True
    if start == "scratch":
        return not given & {"cameras", "backbone"}
    return start not in (None, "shipped") and load_model(start, "auto", *KINDS.values()).kind != "auto"
