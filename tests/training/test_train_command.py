import json
import shutil

import numpy as np
import onnx
import pytest
import torch
from labelled import light, save, write_dataset
from scenes import patchwork, portrait, to_linear, to_srgb8
from typer.testing import CliRunner

import steadywhite as sw
from steadywhite.cli import app
from steadywhite.color.angles import recovery_error
from steadywhite.datasets import open_dataset
from steadywhite.estimators.learned.network_input import network_planes
from steadywhite.model_files import load_model
from steadywhite.pixels.picture import Picture
from steadywhite.training.examples import Sources
from steadywhite.training.export import model_bytes
from steadywhite.training.histograms.recipe import HistogramsRecipe
from steadywhite.training.loop import fit
from steadywhite.training.run import train

TINY = "histograms:width=8"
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


@pytest.mark.parametrize("name", ["auto", "histograms"])
def test_a_few_images_fine_tune_the_shipped_model_to_an_odd_camera(tmp_path, name):
    """Its walls are all green, which only training can know."""
    walls, rows = np.array([0.85, 1, 0.8]), ["file,r,g,b"]
    for number in range(16):
        save(tmp_path / "own" / f"{number}.png", 60000 * patchwork(seed=number) * walls * light(number))
        rows.append(f"{number}.png,{','.join(map(str, light(number)))}")
    (tmp_path / "own" / "ground_truth.csv").write_text("\n".join(rows))
    result = run(name, tmp_path / "own", "-o", tmp_path / "own.onnx", "--steps", 20, "--validation", 0.3)
    assert result.exit_code == 0, result.output
    assert "starts from the shipped model" in result.stderr
    header, start, tuned = (line.split() for line in result.stdout.splitlines())
    assert (header, start[0]) == (["model", "mean", "median"], "(starting")
    assert float(tuned[-2]) < float(start[-2])
    assert "is better" not in result.stderr
    before, after = (
        recovery_error(sw.estimate(patchwork(seed=99) * walls * light(3), method, space="camera"), light(3))
        for method in (name, f"{name}:model={tmp_path / 'own.onnx'}")
    )
    assert after < 0.85 * before
    assert {*open_dataset(tmp_path / "own").tags, "nus"} <= set(
        load_model(tmp_path / "own.onnx", "auto", "auto-camera").settings["trained_on"]
    )


def test_photo_folders_train_the_rendered_model(tmp_path, camera, photos):
    figures = train(TINY, [camera, photos], tmp_path / "m", start="scratch", steps=2, validation=0.4)
    assert set(figures) == {"cast", "misjudged"}
    metadata = onnx.load(tmp_path / "m", format="protobuf").metadata_props[0]
    assert json.loads(metadata.value)["training"]["validation"] == figures
    assert (
        sw.estimate(portrait(), f"auto:model={tmp_path / 'm'}").confidence
        != sw.estimate(portrait()).confidence
    )


def test_the_general_recipe_makes_a_model_for_photos_and_calibrated_cameras(tmp_path, camera, photos):
    matrix = [0.6, 0, -0.1, -0.8, 1.6, 0.2, -0.2, 0.2, 0.7]
    (tmp_path / "matrices").write_text(
        json.dumps({one.camera: matrix for one in open_dataset(camera).samples})
    )
    method = f"auto:cameras=any,matrices={tmp_path / 'matrices'},emphasis=photos:2"
    train(method, [camera, photos], tmp_path / "m", steps=1, validation=0)
    settings = load_model(tmp_path / "m", "auto").settings
    assert (settings["domains"], settings["calibrated"]) == (["rendered", "camera"], True)
    cast = to_srgb8(to_linear(portrait()) * [1, 0.65, 0.3])
    assert 0 < recovery_error(sw.estimate(cast, f"auto:model={tmp_path / 'm'}"), sw.estimate(cast)) < 3


def test_a_starting_model_that_is_better_is_named(tmp_path):
    """The images that validate have the usual truth, and those that train have a wrong one."""
    usual, odd = write_dataset(tmp_path / "usual", 6), write_dataset(tmp_path / "odd", 6)
    rows = [f"{number}.png,0.3,1,1" for number in range(6)]
    (odd / "ground_truth.csv").write_text("\n".join(["file,r,g,b", *rows]))
    result = run("histograms", odd, "--validate-on", usual, "-o", tmp_path / "m", "--steps", 20)
    assert "the starting model is better" in result.stderr


def test_a_checkpoint_of_the_first_release_resumes_with_its_own_command(tmp_path, data):
    released, steps = data / "released/578368f", []
    shutil.copyfile(released / "unfinished.onnx.checkpoint", tmp_path / "unfinished.onnx.checkpoint")

    def stop(progress):
        steps.append(progress.step)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train("auto", [released / "set"], tmp_path / "unfinished.onnx", steps=1200, report=stop)
    assert steps[0] > 1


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
    recipe = HistogramsRecipe(domain=domain, width=12)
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
        (["histograms:widht=8"], 2, "Did you mean 'width'"),
        (["histograms:width=0"], 2, "width is from 8"),
        (["auto:emphasis=nature"], 2, "emphasis is like"),
        (["auto:cameras=any", "--start", "scratch"], 2, "pretrained backbone"),
        (["auto:cameras=any,backbone=missing", "--start", "scratch"], 1, "cannot be read as the weights"),
        (["auto:cameras=any,matrices=missing"], 1, "cannot be read as JSON"),
        (["auto", "--steps", 0], 2, "at least 1"),
        (["auto", "--validation", 1], 2, "a share"),
        (["auto", "--device", "tpu"], 2, "Valid: cpu"),
        (["histograms:domain=camera", "--space", "srgb"], 2, "are rendered"),
        (["histograms:width=8"], 1, "--start scratch"),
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
