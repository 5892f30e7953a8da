import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scenes import WARM, portrait, to_linear

import steadywhite as sw
from steadywhite import model_files
from steadywhite.color.angles import recovery_error
from steadywhite.errors import FileError
from steadywhite.model_files import load_model, shipped_path
from steadywhite.model_runtime import with_opencv

LEARNED = ["auto", "histograms", "fc4", "siie", "quasi-unsupervised", "ffcc", "natural-statistics", "stages"]
CAMERA = shipped_path("auto-camera")


def test_the_shipped_weights_stay_within_25_megabytes():
    assert 0 < sum(file.stat().st_size for file in CAMERA.parent.iterdir()) < 25e6


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda content: b"", "is damaged"),
        (lambda content: content[: len(content) // 2], "is damaged"),
        (lambda content: content.replace(b'"kind"', b'"kine"'), "is damaged"),
        (lambda content: content.replace(b'"version": 1', b'"version": 9'), "newer release"),
        (
            lambda content: content.replace(b'"auto-camera"', b'"other-thing"'),
            "for other-thing, not for auto",
        ),
    ],
)
def test_a_bad_file_gets_a_message_that_names_the_cause(tmp_path, capfd, spoil, cause):
    (tmp_path / "model").write_bytes(spoil(CAMERA.read_bytes()))
    with pytest.raises(FileError, match=cause):
        load_model(tmp_path / "model", "auto-camera")
    assert capfd.readouterr() == ("", "")


def test_a_missing_file_and_a_folder_are_refused(tmp_path):
    with pytest.raises(FileError, match="cannot be read"):
        load_model(tmp_path / "missing", "auto-camera")
    with pytest.raises(FileError, match="not a model file"):
        load_model(tmp_path, "auto-camera")


def test_a_model_is_loaded_once_until_its_file_changes(tmp_path):
    file, kinds = shutil.copyfile(CAMERA, tmp_path / "model"), ("auto-camera", "ffcc")
    assert load_model(file, *kinds) is load_model(file, *kinds)
    shutil.copyfile(shipped_path("ffcc"), file)
    assert load_model(file, *kinds).kind == "ffcc"


def test_threads_that_ask_at_once_share_one_loading(tmp_path):
    file = shutil.copyfile(CAMERA, tmp_path / "model")
    with ThreadPoolExecutor(4) as threads:
        models = list(threads.map(load_model, [file] * 4, ["auto-camera"] * 4))
    assert all(model is models[0] for model in models)


def test_a_graph_that_does_not_take_the_inputs_is_a_file_error():
    with pytest.raises(FileError, match="does not run"):
        load_model(None, "auto-camera")(other=np.zeros(3, np.float32))


@pytest.mark.filterwarnings("ignore::steadywhite.Notice")
@pytest.mark.parametrize("method", LEARNED)
def test_opencv_runs_the_shipped_models_as_onnx_runtime_does(method, monkeypatch):
    pytest.importorskip("onnxruntime")
    pytest.importorskip("onnx")
    pytest.importorskip("cv2", minversion="5")

    def lights():
        model_files._load.cache_clear()
        photo = portrait()[::2, ::2]
        batch = np.stack([photo, sw.relight(photo, WARM)])
        raw = to_linear(photo[:200]) * (0.5, 1, 0.6)
        return [*sw.estimate(batch, method, caution="none"), sw.estimate(raw, method, space="camera")]

    expected = lights()
    monkeypatch.setattr(model_files, "open_graph", with_opencv)
    assert recovery_error(lights(), expected).max() < 0.005
    model_files._load.cache_clear()
