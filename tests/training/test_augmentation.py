"""Whatever is done to a picture, its label must still be the colour of a grey surface in it."""

import torch
from hypothesis import given
from hypothesis import strategies as st

from steadywhite.color import virtual_camera
from steadywhite.training.auto.batches import Photos, real_cast_batch
from steadywhite.training.synthetic.cameras import other_camera
from steadywhite.training.synthetic.casts import miscast, random_casts, shown_casts
from steadywhite.training.synthetic.rendering import Cameras, saved, to_code, to_light
from steadywhite.training.tensors import (
    angle,
    chroma_distance,
    from_chroma,
    per_image,
    random_crops,
    random_masks,
    resized,
)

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
    scenes = torch.full((64, 3, 4, 4), 0.15)
    cameras, casts = Cameras.random(scenes), random_casts(scenes)
    wrong = miscast(scenes, casts, cameras)
    shown = shown_casts(cameras.develop(scenes), wrong)
    undone = Cameras.virtual(wrong).undevelop(wrong) / per_image(from_chroma(shown))
    assert angle(undone.mean((2, 3)), torch.ones(64, 3)).mean() < 0.3
    assert chroma_distance(shown, casts).median() < 0.3 * chroma_distance(casts, 0 * casts).median()


@given(SEEDS)
def test_only_photos_with_a_cast_are_shown_as_they_came(seed):
    torch.manual_seed(seed)
    lights = torch.tensor([[1, 1, 1], [1.3, 1, 0.6], [1, 1, 1], [0.8, 1, 1.3]])
    walls = plain(0.2 * lights)[:, :3]
    codes = (255 * Cameras.virtual(walls).develop(walls)).round().byte()
    batch = real_cast_batch(Photos(codes, lights, torch.ones(4)), 8)
    shown = (batch.pixels.flatten(2).where(batch.weights.flatten(2) > 0, torch.nan)).nanmedian(2).values
    assert batch.cast.all()
    assert angle(shown, torch.ones(8, 3)).median() > 8
    assert angle(shown, from_chroma(batch.light)).median() < 1


def test_the_virtual_camera_of_training_is_that_of_the_correction():
    sensor = 0.2 + 0.2 * torch.rand(8, 3, 1, 1, generator=torch.Generator().manual_seed(0))
    shown = virtual_camera.toned(sensor.flatten(1).numpy() @ virtual_camera.SENSOR_TO_SRGB.T)
    developed = to_light(Cameras.virtual(sensor).develop(sensor)).flatten(1)
    torch.testing.assert_close(developed, torch.tensor(shown).float(), atol=1e-4, rtol=0)


@given(SEEDS)
def test_compression_keeps_the_colour_of_a_surface(seed):
    torch.manual_seed(seed)
    colors = 0.2 + 0.8 * torch.rand(8, 3)
    assert angle(to_light(saved(to_code(plain(colors)[:, :3]), 0.75, 75)).mean((2, 3)), colors).max() < 2


@given(SEEDS)
def test_masked_pixels_do_not_darken_their_neighbours(seed):
    torch.manual_seed(seed)
    planes = resized(random_crops(random_masks(plain(torch.full((8, 3), 0.5)), 1), 12, 0.5), 9)
    assert (planes[:, 3] == 0).any()
    torch.testing.assert_close(planes[:, 3], planes[:, 3].round())
    torch.testing.assert_close(planes[:, :3], 0.5 * planes[:, 3:].expand(-1, 3, -1, -1))
