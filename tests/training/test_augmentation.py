"""Whatever is done to a picture, its label must still be the colour of a grey surface in it."""

import torch
from hypothesis import given
from hypothesis import strategies as st

from steadywhite.training.synthetic.cameras import other_camera
from steadywhite.training.synthetic.casts import miscast_photos, random_casts
from steadywhite.training.synthetic.compression import compressed
from steadywhite.training.tensors import angle, random_crops, random_masks, resized

SEEDS = st.integers(0, 1000)


def plain(colors):
    return torch.cat([colors, torch.ones(len(colors), 1)], 1)[..., None, None].repeat(1, 1, 16, 16)


@given(SEEDS)
def test_a_grey_surface_shows_the_new_cameras_light(seed):
    torch.manual_seed(seed)
    lights = 0.3 + 0.7 * torch.rand(32, 3)
    planes, new_lights = other_camera(plain(lights / 2), lights, 1)
    assert angle(planes[:, :3].mean((2, 3)), new_lights).median() < 0.05
    assert angle(lights, new_lights).median() > 1


@given(SEEDS)
def test_a_grey_photo_shows_its_cast(seed):
    torch.manual_seed(seed)
    pixels = torch.full((64, 3, 16, 16), 0.15)
    lights, cast = random_casts(pixels)
    pixels, shown = miscast_photos(pixels, lights)
    assert angle(pixels.mean((2, 3)), shown).mean() < 1
    assert angle(shown, lights).median() < 0.5
    assert (angle(shown, torch.ones_like(shown)) > 1).equal(cast)


@given(SEEDS)
def test_compression_keeps_the_colour_of_a_surface(seed):
    torch.manual_seed(seed)
    colors = 0.2 + 0.8 * torch.rand(8, 3)
    assert angle(compressed(plain(colors)[:, :3], 0.75, 75).mean((2, 3)), colors).max() < 2


@given(SEEDS)
def test_masked_pixels_do_not_darken_their_neighbours(seed):
    torch.manual_seed(seed)
    planes = resized(random_crops(random_masks(plain(torch.full((8, 3), 0.5)), 1), 12, 0.5), 9)
    assert (planes[:, 3] == 0).any()
    torch.testing.assert_close(planes[:, 3], planes[:, 3].round())
    torch.testing.assert_close(planes[:, :3], 0.5 * planes[:, 3:].expand(-1, 3, -1, -1))
