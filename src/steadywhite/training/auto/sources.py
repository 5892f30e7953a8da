"""The user's data sets as photos and camera data to draw scenes from."""

import json
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from steadywhite.arrays import Floats
from steadywhite.color.spaces import D65, xy_to_xyz
from steadywhite.errors import FileError
from steadywhite.estimators.learned.auto_input import THUMBNAIL_SIDE
from steadywhite.estimators.learned.network_input import network_planes
from steadywhite.pixels.picture import Picture
from steadywhite.training.auto.batches import Captures, Photos
from steadywhite.training.examples import Examples, Sources
from steadywhite.training.tensors import to_chroma

# Larger than the network reads them, to be cropped.
_PHOTO_SIDE = 144

SceneSources = tuple[Photos | None, Captures | None]


def scene_sources(
    sources: Sources, emphasis: Mapping[str, float] | None = None, matrices: Path | None = None
) -> tuple[SceneSources, SceneSources]:
    """For training and for validation.

    Args:
        emphasis: By the name of a folder, how often its photos are drawn; 1 for the others.
        matrices: A JSON file that gives each camera's matrix from XYZ, as nine numbers.
    """
    datasets = [*sources.datasets, *sources.held_out]
    daylights = _daylights(matrices) if matrices else None
    shares = torch.tensor([(emphasis or {}).get(one.name, 1.0) for one in datasets], device=sources.device)
    found = sources.examples_by_domain(_stored_planes)

    def whites(examples: Examples) -> Tensor | None:
        if daylights is None or matrices is None:
            return None
        places = zip(examples.origins.tolist(), examples.places.tolist(), strict=True)
        cameras = [str(datasets[origin].samples[place].camera) for origin, place in places]
        if missing := set(cameras) - set(daylights):
            raise FileError(matrices, f"has no matrix for the camera {min(missing)}")
        return to_chroma(examples.lights.new_tensor(np.array([daylights[camera] for camera in cameras])))

    def part(index: int) -> SceneSources:
        photos, captures = (
            found[rendered][index] if rendered in found else None for rendered in (True, False)
        )
        return (
            Photos.of(photos, shares[photos.origins]) if photos else None,
            Captures.of(captures, whites(captures)) if captures else None,
        )

    return part(0), part(1)


def _stored_planes(picture: Picture) -> Floats:
    side = THUMBNAIL_SIDE if picture.space.domain == "camera" else _PHOTO_SIDE
    return network_planes(picture, side, side)


def _daylights(file: Path) -> dict[str, Floats]:
    try:
        matrices = json.loads(file.read_text(encoding="utf-8-sig"))
        whites = {name: np.reshape(matrix, (3, 3)) @ xy_to_xyz(D65) for name, matrix in matrices.items()}
    except (OSError, ValueError, TypeError, AttributeError) as error:
        raise FileError(file, "cannot be read as JSON with nine numbers for each camera") from error
    for name, white in whites.items():
        if not 0 < white.min() <= white.max() < np.inf:
            raise FileError(file, f"the matrix of {name} gives no positive response to daylight")
    return whites
