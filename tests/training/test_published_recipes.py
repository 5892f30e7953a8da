"""Training FC4, SIIE, the quasi-unsupervised method and FFCC, and using what was trained."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from labelled import light, save, write_dataset
from scenes import patchwork, to_srgb8

import steadywhite as sw
from steadywhite.color.angles import recovery_error
from steadywhite.datasets import open_datasets
from steadywhite.errors import UsageError
from steadywhite.estimators.learned.ffcc import BIN_WIDTH, FIRST_BIN, chroma_histograms
from steadywhite.estimators.learned.network_input import network_planes
from steadywhite.pixels.picture import Picture
from steadywhite.training.examples import Sources
from steadywhite.training.export import load_weights, model_bytes
from steadywhite.training.loop import fit
from steadywhite.training.methods import make_recipe
from steadywhite.training.run import train
from steadywhite.training.tensors import from_chroma

pytestmark = pytest.mark.filterwarnings("ignore::steadywhite.errors.Notice")

QU = "quasi-unsupervised"


@pytest.fixture(scope="module")
def camera(tmp_path_factory):
    return write_dataset(tmp_path_factory.mktemp("camera"), 24)


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("photos")
    for seed in range(6):
        save(folder / f"{seed}.png", to_srgb8(patchwork(48, 64, seed)), np.uint8)
    return folder


def prepared(method, folder, steps, fine_tuning=False):
    torch.manual_seed(0)
    task = make_recipe(method).prepare(Sources(open_datasets([folder]), share=0), fine_tuning=fine_tuning)
    return replace(task, steps=steps)


@pytest.mark.parametrize(
    "method",
    [
        "fc4:side=48,width=8,batch=2",
        "fc4:preset=published,side=112,width=8,batch=2",
        "siie:side=16,width=4,batch=4",
        "siie:preset=published,side=16,width=4",
        f"{QU}:side=16,width=2,batch=4",
        f"{QU}:preset=published,side=32,width=2",
        "ffcc",
        "ffcc:preset=published,side=32",
    ],
)
def test_the_exported_model_agrees_with_the_trained_one(method, camera, photos, tmp_path):
    task = prepared(method, photos if method.startswith(QU) else camera, 2)
    fit(task)
    (tmp_path / "model.onnx").write_bytes(model_bytes(task, {}))
    image, mask = (patchwork(seed=50) * light(3)).astype(np.float32), np.ones((96, 128), bool)
    mask[20:50, 30:70] = False
    exported = sw.estimate(image, f"{task.kind}:model={tmp_path / 'model.onnx'}", space="camera", mask=mask)
    size = task.settings["height"], task.settings["width"]
    planes = network_planes(Picture(image, "camera", mask=mask), *size)
    with torch.no_grad():
        if task.kind == "ffcc":
            place, _ = task.network(torch.tensor(chroma_histograms(planes, planes[3]))[None])
            trained = from_chroma(-FIRST_BIN - BIN_WIDTH * place)
        else:
            trained = task.network(torch.tensor(planes[None]), torch.tensor(planes[None, 3:]))[0]
    assert recovery_error(np.asarray(exported), trained[0].numpy()) < 0.05


@pytest.mark.parametrize("method", ["fc4:side=32,width=8,batch=8,rate=5e-4", "siie:side=12,width=8,batch=8"])
def test_training_finds_the_light(method, camera):
    task = prepared(f"{method},variety=0", camera, 20)
    before = task.loss(0).item()
    fit(task)
    assert task.loss(0).item() < 0.7 * before


def test_ffcc_fits_a_camera_and_resumes(camera, tmp_path):
    def interrupt(progress):
        if progress.step == 1:
            raise KeyboardInterrupt

    options = {"steps": 2, "validation": 0.3, "start": "scratch"}
    whole = train("ffcc", [camera], tmp_path / "whole.onnx", **options)
    with pytest.raises(KeyboardInterrupt):
        train("ffcc", [camera], tmp_path / "resumed.onnx", report=interrupt, **options)
    assert train("ffcc", [camera], tmp_path / "resumed.onnx", **options) == pytest.approx(whole)
    assert whole["mean"] < 2


@pytest.mark.parametrize("method", ["fc4:batch=2", "siie:batch=2", f"{QU}:batch=2,supervised=true", "ffcc"])
def test_the_shipped_model_can_be_fine_tuned(method, camera, tmp_path):
    train(method, [camera], tmp_path / "own.onnx", steps=1, validation=0, start="shipped")
    name, image = method.partition(":")[0], (patchwork(seed=60) * light(2)).astype(np.float32)
    own, shipped = (
        sw.estimate(image, m, space="camera") for m in (f"{name}:model={tmp_path}/own.onnx", name)
    )
    assert 0 < recovery_error(np.asarray(own), np.asarray(shipped)) < 8


def test_fine_tuning_the_last_layer_leaves_the_rest(camera, photos, tmp_path):
    method = f"{QU}:side=16,width=2,batch=4"
    train(method, [photos], tmp_path / "start.onnx", steps=1, validation=0)
    task = prepared(f"{method},supervised=true,layers=last", camera, 3, fine_tuning=True)
    load_weights(task, tmp_path / "start.onnx")
    before = {name: value.clone() for name, value in task.network.state_dict().items()}
    fit(task)
    changed = {name for name, value in task.network.state_dict().items() if not value.equal(before[name])}
    assert changed == {"last.weight", "last.bias"}


def test_unsupervised_training_reads_no_label(photos, tmp_path):
    def trained(r):
        rows = "".join(f"{photos}/{seed}.png,{r},1,1\n" for seed in range(6))
        (tmp_path / "ground_truth.csv").write_text("file,r,g,b\n" + rows)
        task = prepared(f"{QU}:side=16,width=2,batch=4", tmp_path, 2)
        fit(task)
        return task.network.last.weight

    assert trained(0.5).equal(trained(2))


@pytest.mark.parametrize(
    ("method", "data", "cause"),
    [
        (QU, "camera", "supervised=true"),
        (f"{QU}:supervised=true", "photos", "measured light"),
        (f"{QU}:side=48", "photos", "power of two"),
        (f"{QU}:layers=last", "photos", "--start"),
        ("fc4:side=8", "camera", "side is from 32"),
        ("siie:rate=nan", "camera", "rate is from"),
        ("ffcc", "photos", "camera RGB"),
        ("ffcc:preset=paper", "camera", "published"),
    ],
)
def test_wrong_use_is_explained(method, data, cause, request):
    with pytest.raises(UsageError, match=cause):
        prepared(method, request.getfixturevalue(data), 1)
