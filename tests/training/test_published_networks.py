"""FC4, SIIE, the quasi-unsupervised U-Net and FFCC against their definitions."""

import numpy as np
import pytest
import torch
from scipy import ndimage

from steadywhite.errors import FileError
from steadywhite.training.fc4.network import FC4, SqueezeNet
from steadywhite.training.fc4.recipe import published_augmentation
from steadywhite.training.ffcc import network as ffcc
from steadywhite.training.quasi_unsupervised import network as quasi
from steadywhite.training.siie.network import SIIE, Histogram
from steadywhite.training.tensors import angle


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


def planes(height, width, count=1):
    return torch.cat([torch.rand(count, 3, height, width), torch.ones(count, 1, height, width)], 1)


@pytest.mark.parametrize(
    ("network", "count"),
    [(FC4, 1_705_219), (SqueezeNet, 525_312), (SIIE, 2_697_758), (quasi.QuasiUnsupervised, 54_420_481)],
)
def test_published_parameter_counts(network, count):
    with torch.device("meta"):
        assert sum(weight.numel() for weight in network().parameters()) == count


@pytest.mark.parametrize(("size", "grid"), [((512, 512), (15, 15)), ((130, 200), (3, 6))])
@torch.no_grad()
def test_fc4_has_the_published_grid(size, grid):
    image = planes(*size)
    assert FC4(4).eval()(image, image[:, 3:])[1].shape[1:] == grid


@torch.no_grad()
def test_fc4_sums_its_cells_by_weight():
    network, image, left = FC4(8, last_pool=False).eval(), planes(64, 64), torch.ones(1, 1, 64, 64)
    left[..., 32:] = 0
    (whole, _), (part, confidence), (rest, _) = (network(image, w) for w in (image[:, 3:], left, 1 - left))
    torch.testing.assert_close(part + rest, whole)
    assert confidence[..., :2].all()
    assert not confidence[..., 2:].any()


def test_fc4_backbone_loads_or_says_why_not(tmp_path):
    source, target = SqueezeNet(), SqueezeNet()
    np.savez(tmp_path / "whole.npz", **{name: value.numpy() for name, value in source.state_dict().items()})
    np.savez(tmp_path / "other.npz", weight=np.ones(3))
    target.load(tmp_path / "whole.npz")
    assert torch.equal(target.fire8.expand3x3.weight, source.fire8.expand3x3.weight)
    for name, cause in [("other.npz", "SqueezeNet 1.1"), ("missing.npz", "cannot be read")]:
        with pytest.raises(FileError, match=cause):
            target.load(tmp_path / name)


def test_fc4_augmentation_keeps_the_light_true():
    lights, grey = 0.2 + 0.5 * torch.rand(64, 3), planes(40, 60, 64)
    grey[:, :3] = grey[:, :1] * lights[..., None, None]
    crops, new_lights = published_augmentation(grey, lights, 32, 1)
    assert crops.shape == (64, 4, 32, 32)
    assert angle(crops[:, :3].mean((2, 3)), new_lights).max() < 0.01
    gains = new_lights / lights
    assert 0.6 <= gains.min() < 0.65
    assert 1.35 < gains.max() <= 1.4


@pytest.mark.parametrize("training", [True, False])
def test_siie_histogram_follows_the_formula(training):
    block, pixels = Histogram(61).train(training), 0.05 + torch.rand(1, 3, 50)
    block.sigmas.data += 0.05
    found = block(pixels, torch.full((1, 1, 50), 1 / 150**2))[0].detach()
    logs, centres = pixels[0].double().log(), -3.2 + 6.4 * torch.arange(61)[:, None] / 61
    for plane, others in enumerate([(1, 2), (0, 2), (0, 1)]):
        u, v = (
            (-(((logs[plane] - logs[other] - centres) / sigma) ** 2)).exp()
            for other, sigma in zip(others, block.sigmas[:, plane], strict=True)
        )
        expected = block.scale[plane] * ((u * pixels[0].norm(dim=0)) @ v.T).sqrt()
        torch.testing.assert_close(found[plane], expected.float(), atol=5e-4, rtol=1e-3)


@pytest.mark.parametrize(
    "matrix", [[[1, 0.2, 0], [0.3, 1, 0.1], [0, 0.4, 2]], [[0, 1, 0], [1, 0, 0], [0, 0, 1]]]
)
@torch.no_grad()
def test_siie_maps_its_light_back_to_the_sensor(matrix):
    network, image = SIIE(2, 13), planes(8, 8)
    matrix, mapped = torch.tensor(matrix).float(), torch.tensor([0.9, 1, 0.7])
    for reader, numbers in [(network.sensor, -matrix.T.flatten()), (network.light, mapped)]:
        reader.output.weight.zero_()
        reader.output.bias.copy_(numbers)
    assert angle(network(image, image[:, 3:])[0], torch.linalg.solve(matrix, mapped)[None]) < 0.01


def test_gradient_directions_are_sobel_and_hold_no_colour():
    pixels = torch.rand(1, 3, 9, 11)
    found = quasi.gradient_directions(pixels * torch.tensor([0.3, 1, 2]).view(3, 1, 1))[0]
    for channel, plane in enumerate(pixels[0].numpy()):
        pair = np.array([ndimage.sobel(plane, axis, mode="constant") for axis in (1, 0)])
        np.testing.assert_allclose(found[2 * channel : 2 * channel + 2], pair / np.hypot(*pair), atol=1e-4)


def test_equalised_grey_is_uniform_over_the_valid_pixels():
    pixels, valid = torch.rand(1, 1, 64, 64).sqrt().expand(1, 3, 64, 64).clone(), torch.ones(1, 1, 64, 64)
    pixels[..., 32:], valid[..., 32:] = 0.5, 0
    ranks = quasi.equalised_grey(pixels, valid)[..., :32]
    np.testing.assert_allclose(np.quantile(ranks, [0.1, 0.5, 0.9]), [-0.8, 0, 0.8], atol=0.08)


def test_ffcc_convolves_on_the_torus():
    network, histograms = ffcc.FFCC(torch.ones(3, 64, 33)), torch.zeros(1, 2, 64, 64)
    network.maps[0, 5, 60], network.maps[1, 1, 1] = 20, 20
    histograms[0, 0, 62, 10], histograms[0, 1, 2, 5] = 1, 1
    trained = ffcc.fitted_gaussian(ffcc.scores(torch.fft.rfft2(histograms), network.maps))
    for mean, covariance in (network(histograms), trained):
        np.testing.assert_allclose(mean[0], [3, 6], atol=1e-3)
        np.testing.assert_allclose(covariance[0], np.eye(2), atol=1e-3)


def test_ffcc_recovers_a_gaussian_that_wraps_around():
    covariance, mean = torch.tensor([[9.0, -4], [-4, 6]]), torch.tensor([62.3, 1.4])
    offsets = ffcc.wrapped(torch.cartesian_prod(torch.arange(64), torch.arange(64)) - mean)
    scores = -((offsets @ covariance.inverse()) * offsets).sum(1).view(1, 64, 64) / 2
    found = ffcc.fitted_gaussian(scores)
    torch.testing.assert_close(found, (mean[None], covariance[None] + torch.eye(2)), atol=0.01, rtol=0)
    assert ffcc.gaussian_loss(scores, mean[None] - 64) == pytest.approx(np.log(70 - 16) / 2, abs=0.01)


def test_ffcc_penalty_is_a_plain_sum_of_squares():
    network = ffcc.FFCC(ffcc.preconditioner([-20, -21, -22], [-30] * 3))
    noise = torch.randn(3, 64, 64)
    network.variables.data = noise - noise.mean((1, 2), keepdim=True)
    network.settle()
    slope = np.sin(np.pi * np.arange(64) / 64) ** 2
    weights = np.exp2([-20, -21, -22])[:, None, None] * (slope[:, None] + slope) / 2 + 2.0**-30
    penalty = (weights * np.abs(np.fft.fft2(network.maps.numpy())) ** 2).sum()
    assert penalty == pytest.approx(network.variables.square().sum().item(), rel=1e-4)
