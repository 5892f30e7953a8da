"""The two transforms, inside the libraries that they are for."""

import pickle
import sys

import numpy as np
import pytest
from PIL import Image
from scenes import patchwork, to_srgb8

import steadywhite as sw

GRAY = to_srgb8(patchwork(40, 48).mean(axis=2, keepdims=True).repeat(3, axis=2) * 0.6)
CAST, BALANCE = sw.RandomLight(seed=1), sw.Balance(method="gray-world")


def color_of(image):
    return np.ptp(np.asarray(image, float).reshape(-1, 3).mean(axis=0))


@pytest.fixture(scope="module")
def torchvision():
    torch = pytest.importorskip("torch")
    try:
        return pytest.importorskip("torchvision")
    except RuntimeError:
        # Beside a CPU build of PyTorch its compiled operators do not load. Transforms use none of them.
        for name in [name for name in sys.modules if name.startswith("torchvision")]:
            del sys.modules[name]
        for operator in ("nms", "qnms"):
            torch.library.define(f"torchvision::{operator}", "(Tensor a, Tensor b, float c) -> Tensor")
        return pytest.importorskip("torchvision")


def test_in_torchvision(torchvision):
    from torchvision.transforms import v2

    as_floats = [v2.ToImage(), v2.ToDtype(sys.modules["torch"].float32, scale=True)]
    for before, after in (([], as_floats), (as_floats, []), ([torchvision.transforms.ToTensor()], [])):
        cast, fixed = (
            pickle.loads(pickle.dumps(v2.Compose([*before, v2.CenterCrop(32), *steps, *after])))(
                Image.fromarray(GRAY)
            )
            for steps in ([CAST], [CAST, BALANCE])
        )
        assert fixed.shape == (3, 32, 32)
        assert (
            color_of(fixed.permute(1, 2, 0).numpy()) < 0.01 < 0.05 < color_of(cast.permute(1, 2, 0).numpy())
        )


def test_in_albumentations(monkeypatch):
    monkeypatch.setenv("NO_ALBUMENTATIONS_UPDATE", "1")
    A = pytest.importorskip("albumentations")
    for image, scale in ((GRAY, 255), (GRAY / np.float32(255), 1)):
        cast, fixed = (
            pickle.loads(
                pickle.dumps(A.Compose([A.CenterCrop(32, 32), *(A.Lambda(image=step) for step in steps)]))
            )(image=image, mask=GRAY[..., 0])
            for steps in ([CAST], [CAST, BALANCE])
        )
        assert color_of(fixed["image"]) < 0.01 * scale < 0.05 * scale < color_of(cast["image"])
        np.testing.assert_array_equal(fixed["mask"], GRAY[4:36, 8:40, 0])


def test_each_image_of_a_batch_gets_its_own_light_and_a_seed_repeats_them():
    batch = np.stack([GRAY] * 20)
    first, again = (sw.RandomLight(seed=3, p=0.5)(batch) for _ in range(2))
    np.testing.assert_array_equal(first, again)
    assert 4 < len({one.tobytes() for one in first}) < 18


@pytest.mark.filterwarnings("ignore:.*fork", "ignore:This DataLoader")
@pytest.mark.parametrize("seed", [None, 0])
def test_workers_and_epochs_do_not_repeat_each_other(seed):
    data = pytest.importorskip("torch.utils.data")
    transform = sw.RandomLight(seed=seed)
    transform(GRAY)
    loader = data.DataLoader(
        [GRAY] * 2, batch_size=None, collate_fn=transform, num_workers=2, multiprocessing_context="fork"
    )
    assert len({image.tobytes() for _ in range(2) for image in loader}) == 4
