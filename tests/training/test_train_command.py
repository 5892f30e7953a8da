import json

import numpy as np
import pytest
import torch
from labelled import light, save, write_dataset
from scenes import patchwork, portrait, to_srgb8
from typer.testing import CliRunner

import steadywhite as sw
from steadywhite.cli import app
from steadywhite.color.angles import recovery_error
from steadywhite.datasets import open_dataset
from steadywhite.estimators.learned.network_input import network_planes
from steadywhite.model_files import METADATA_KEY, load_model
from steadywhite.pixels.picture import Picture
from steadywhite.training.auto.recipe import AutoRecipe
from steadywhite.training.examples import Sources
from steadywhite.training.export import model_bytes
from steadywhite.training.loop import fit
from steadywhite.training.run import train

TINY = "auto:width=8"
pytestmark = pytest.mark.filterwarnings("ignore::steadywhite.errors.Notice")


@pytest.fixture
def camera(tmp_path):
    return write_dataset(tmp_path / "camera", 12)


@pytest.fixture
def photos(tmp_path):
    for number in range(8):
        save(tmp_path / "photos" / f"{number}.jpg", to_srgb8(patchwork(seed=number)), np.uint8)
    return tmp_path / "photos"


def run(*words):
    return CliRunner().invoke(app, ["train", *map(str, words)])


def test_a_few_images_fine_tune_the_shipped_model_to_an_odd_camera(tmp_path):
    """Its walls are all green, which only training can know."""
    walls, rows = np.array([0.85, 1, 0.8]), ["file,r,g,b"]
    for number in range(16):
        save(tmp_path / "own" / f"{number}.png", 60000 * patchwork(seed=number) * walls * light(number))
        rows.append(f"{number}.png,{','.join(map(str, light(number)))}")
    (tmp_path / "own" / "ground_truth.csv").write_text("\n".join(rows))
    result = run("auto", tmp_path / "own", "-o", tmp_path / "own.onnx", "--steps", 15, "--validation", 0.3)
    assert result.exit_code == 0, result.output
    assert "starts from the shipped model" in result.stderr
    assert result.stdout.split()[:3] == ["model", "mean", "median"]
    before, after = (
        recovery_error(sw.estimate(patchwork(seed=99) * walls * light(3), method, space="camera"), light(3))
        for method in ("auto", f"auto:model={tmp_path / 'own.onnx'}")
    )
    assert after < 0.85 * before
    assert {*open_dataset(tmp_path / "own").tags, "nus"} <= set(
        load_model(tmp_path / "own.onnx", "auto-camera").settings["trained_on"]
    )


def test_photo_folders_train_the_rendered_model(tmp_path, camera, photos):
    figures = train(TINY, [camera, photos], tmp_path / "m", start="scratch", steps=2, validation=0.4)
    assert set(figures) == {"photos", "photos-cast", "developed", "developed-cast"}
    metadata = load_model(tmp_path / "m", "auto-rendered").session.get_modelmeta().custom_metadata_map
    assert json.loads(metadata[METADATA_KEY])["training"]["validation"] == figures
    assert (
        sw.estimate(portrait(), f"auto:model={tmp_path / 'm'}").confidence
        != sw.estimate(portrait()).confidence
    )


def test_an_interrupted_run_continues_to_the_same_model(tmp_path, camera):
    def interrupt(progress):
        if progress.step == 3:
            raise KeyboardInterrupt

    options, reports = {"start": "scratch", "steps": 5}, []
    train(TINY, [camera], tmp_path / "whole", **options)
    with pytest.raises(KeyboardInterrupt):
        train(TINY, [camera], tmp_path / "broken", report=interrupt, **options)
    assert not (tmp_path / "broken").exists()
    train(TINY, [camera], tmp_path / "broken", report=reports.append, **options)
    assert [report.step for report in reports] == [4, 5]
    assert (tmp_path / "broken").read_bytes() == (tmp_path / "whole").read_bytes()
    assert not list(tmp_path.glob("*.checkpoint"))


@pytest.mark.parametrize("domain", ["camera", "rendered"])
def test_the_model_file_computes_what_the_network_does(tmp_path, camera, domain):
    recipe = AutoRecipe(domain=domain, width=12)
    task = recipe.prepare(Sources([open_dataset(camera)]), fine_tuning=False)
    fit(type(task)(**{**vars(task), "steps": 3}))
    (tmp_path / "m").write_bytes(model_bytes(task, {}))
    planes = network_planes(Picture(portrait()), *2 * [task.settings["side"]])[None]
    stored = load_model(tmp_path / "m", task.kind)(planes=planes, weights=planes[:, 3:].copy())
    with torch.no_grad():
        computed = task.network(torch.tensor(planes), torch.tensor(planes[:, 3:]))
    for one, other in zip(stored, computed, strict=True):
        np.testing.assert_allclose(one, other, atol=1e-3)


def test_a_sequence_stays_on_one_side_of_the_split(tmp_path):
    dataset = open_dataset(write_dataset(tmp_path, 30, sequence_length=3))
    training, validation = Sources([dataset], share=0.5).examples(8, 8)
    assert len(training) + len(validation) == 30
    assert len(validation) in range(3, 30, 3)


def test_held_out_data_sets_validate_and_do_not_train(camera, photos):
    training, validation = Sources([open_dataset(camera)], [open_dataset(photos)]).examples(8, 8)
    assert (len(training), len(validation), bool(validation.rendered.all())) == (12, 8, True)


def test_a_damaged_image_is_left_out_by_name(tmp_path, camera):
    (camera / "0.png").write_bytes(b"not a picture")
    result = run(TINY, camera, "-o", tmp_path / "m", "--steps", 1, "--start", "scratch")
    assert result.exit_code == 1
    assert (tmp_path / "m").exists()
    assert "left out" in result.stderr
    assert "0.png" in result.stderr


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (["gray-world"], 2, "unknown learned method"),
        (["auto:widht=8"], 2, "Did you mean 'width'"),
        (["auto:width=0"], 2, "width is from 8"),
        (["auto", "--steps", 0], 2, "at least 1"),
        (["auto", "--validation", 1], 2, "a share"),
        (["auto", "--device", "tpu"], 2, "Valid: cpu"),
        (["auto:domain=camera", "--space", "srgb"], 2, "are rendered"),
        (["auto:width=8"], 1, "--start scratch"),
        (["auto", "--start", "missing.onnx"], 1, "cannot be read"),
    ],
)
def test_wrong_use_is_explained_and_writes_nothing(tmp_path, camera, words, status, message):
    result = run(words[0], camera, "-o", tmp_path / "out" / "m", "--steps", 1, *words[1:])
    assert (result.exit_code, message in result.stderr) == (status, True), result.output
    assert not (tmp_path / "out").exists()


def test_an_existing_model_is_kept(tmp_path, camera):
    (tmp_path / "m").write_text("mine")
    assert run("auto", camera, "-o", tmp_path / "m").exit_code == 1
    assert (tmp_path / "m").read_text() == "mine"
