"""What every method must do, be it built in or a user's own."""

import pickle
import warnings
from collections.abc import Callable

import numpy as np

from steadywhite.arrays import Floats
from steadywhite.color.angles import recovery_error
from steadywhite.errors import Notice
from steadywhite.estimators.base import Estimator, Method
from steadywhite.estimators.registry import make_estimator
from steadywhite.pixels.picture import Picture

# In degrees.
_SAME = 1e-3


def check_estimator(method: str | Method) -> None:
    """Run every check on a method. An `AssertionError` names each that fails, and why.

    Args:
        method: A name, an `Estimator`, or a callable that takes a `Picture`.

    >>> check_estimator(lambda picture: picture.linear[picture.usable].sum(axis=0) + 1e-9)
    >>> check_estimator(lambda picture: picture.linear.sum(axis=(0, 1)) + 1e-9)
    Traceback (most recent call last):
    AssertionError: ignores_what_is_masked: ...
    """
    estimator, faults = make_estimator(method), []
    for check in CHECKS:
        try:
            with warnings.catch_warnings(action="ignore", category=Notice):
                check(estimator)
        except Exception as error:
            kind = "" if isinstance(error, AssertionError) else f"raised {type(error).__name__}: "
            faults.append(f"{check.__name__}: {kind}{error}")
    _require(not faults, "\n".join(faults))


def _require(condition: object, fault: str) -> None:
    if not condition:
        raise AssertionError(fault)


def _scene() -> Floats:
    """Textured patches of colour, as a camera's sensor sees them."""
    rng = np.random.default_rng(0)
    patches = rng.uniform(0.2, 0.8, (8, 10, 1)) * rng.uniform(0.6, 1, (8, 10, 3))
    shaded = patches.repeat(14, axis=0).repeat(14, axis=1) * rng.uniform(0.7, 1, (112, 140, 1))
    return np.asarray(shaded * [0.55, 1, 0.6], np.float32)


def gives_a_light_and_leaves_the_picture(estimator: Estimator) -> None:
    scene = _scene()
    _require(min(estimator(Picture(scene, "camera")).rgb) > 0, "a channel of the light is 0 on a plain scene")
    _require(np.array_equal(scene, _scene()), "the pixels were changed")


def ignores_what_is_masked(estimator: Estimator) -> None:
    scene = _scene()
    mask = np.ones(scene.shape[:2], bool)
    mask[30:70, 40:90] = False
    hidden = (np.where(mask[..., None], scene, filler) for filler in ((1, 0, 0), (0, 0.2, 0.9), np.nan))
    lights = [estimator(Picture(pixels, "camera", levels=(0, 1), mask=mask)) for pixels in hidden]
    moved = recovery_error(np.array(lights), lights[0]).max()
    _require(moved < _SAME, f"masked pixels move the light by {moved:.3f} degrees; see Picture.usable")


def answers_for_empty_and_tiny_pictures(estimator: Estimator) -> None:
    for shape in ((1, 1), (2, 300), (5, 7), (40, 40)):
        noise = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
        pictures = [
            *map(Picture, (noise, noise * 0, noise | 255)),
            Picture(noise, mask=np.zeros(shape, bool)),
        ]
        _require(all(np.isfinite(estimator(one)).all() for one in pictures), f"no finite light at {shape}")


def ignores_memory_layout(estimator: Estimator) -> None:
    image = np.uint8(255 * _scene() ** 0.45)
    expected = estimator(Picture(image))
    for view in (
        np.asfortranarray(image),
        np.flip(np.flip(image).copy()),
        np.dstack([image, image])[..., :3],
    ):
        _require(recovery_error(estimator(Picture(view)), expected) < _SAME, "strides move the light")


def answers_alike_in_a_batch_and_in_a_worker(estimator: Estimator) -> None:
    import cloudpickle

    scenes = [_scene(), _scene()[20:, ::-1, ::-1]]
    alone = np.array([estimator(Picture(scene, "camera")) for scene in scenes])
    together = pickle.loads(cloudpickle.dumps(estimator)).many([Picture(scene, "camera") for scene in scenes])
    _require(recovery_error(np.array(together), alone).max() < 10 * _SAME, "the answers differ")


# Each takes an `Estimator`, and raises if it fails.
CHECKS: tuple[Callable[[Estimator], None], ...] = (
    gives_a_light_and_leaves_the_picture,
    ignores_what_is_masked,
    answers_for_empty_and_tiny_pictures,
    ignores_memory_layout,
    answers_alike_in_a_batch_and_in_a_worker,
)
