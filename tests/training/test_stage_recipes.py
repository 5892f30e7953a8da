import numpy as np
import pytest
import torch
from scenes import portrait
from staged import write_staged

import steadywhite as sw
from steadywhite.datasets import open_dataset
from steadywhite.estimators.combining.candidates import Candidates
from steadywhite.evaluation.geometry.study import study
from steadywhite.geometry.classifier import Classifier
from steadywhite.model_files import load_model
from steadywhite.training.examples import Sources
from steadywhite.training.geometry.bag_of_words import SiftRecipe, chi_square
from steadywhite.training.geometry.classifier import NetworkRecipe
from steadywhite.training.geometry.cross_validation import folds_of, with_cross_validation
from steadywhite.training.geometry.objectives import Lessons
from steadywhite.training.geometry.photos import labelled_photos
from steadywhite.training.run import train

pytestmark = pytest.mark.filterwarnings("ignore::steadywhite.Notice")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_staged(tmp_path_factory.mktemp("staged"), count=6)


@pytest.mark.parametrize(
    ("method", "steps"), [("stage-sift:words=20", None), ("stage-network:rendered=0", 30)]
)
def test_a_classifier_learns_the_users_labels(folder, tmp_path, method, steps):
    train(method, [folder], tmp_path / "own.onnx", validation=0, steps=steps, start="scratch")
    scenes = [Classifier(tmp_path / "own.onnx")(sample.load()) for sample in open_dataset(folder).samples]
    assert [scene.stage for scene in scenes] == ["skyGnd", "box"] * 3
    assert sw.estimate(portrait(), f"stages:segmentation=soft,classifier={tmp_path / 'own.onnx'}").confidence


@pytest.mark.parametrize("method", ["stages", "natural-statistics"])
def test_a_selector_uses_the_users_candidates(folder, tmp_path, method):
    train(f"{method}:candidates=gray-world", [folder], tmp_path / "own.onnx", validation=0)
    light = sw.estimate(portrait(), f"{method}:model={tmp_path / 'own.onnx'}")
    assert light.confidence
    own = f"{method}:model={tmp_path / 'own.onnx'}{',segmentation=none' * (method == 'stages')}"
    expected = sw.estimate(portrait(), "gray-world", max_side=360)
    np.testing.assert_allclose(sw.estimate(portrait(), own), expected, atol=1e-6)
    with pytest.raises(sw.UsageError, match="--steps"):
        train(method, [folder], tmp_path / "other.onnx", steps=5)


def test_the_light_map_trains(folder, tmp_path):
    scenes = write_staged(tmp_path / "scenes", count=40)
    figures = train(
        "light-map", [folder], tmp_path / "own.onnx", steps=80, validate_on=[scenes], start="scratch"
    )
    assert figures["map"] < 0.85 * figures["one light"]
    assert load_model(tmp_path / "own.onnx", "light-map").settings["trained_on"]


def test_nothing_of_a_held_out_photo_teaches(folder):
    labelled, _ = labelled_photos(Sources([open_dataset(folder)], share=0))
    lessons = Lessons(labelled, NetworkRecipe().network(), 2, lambda done, total: None)
    held = torch.from_numpy(folds_of(labelled) == 0)
    from_held = torch.isin(lessons.photos, held.nonzero())
    assert from_held.sum() >= 4
    assert torch.equal(lessons.chances(~held) == 0, from_held)


def test_the_chi_square_distance():
    rows = torch.tensor([[0.5, 0.5, 0, 0], [0.25, 0, 0.75, 0]])
    apart = (0.25**2 / 0.75 + 0.5 + 0.75) / 2
    torch.testing.assert_close(chi_square(rows, rows), torch.tensor([[0, apart], [apart, 0]]))


def test_table_1_has_rgb_sift_in_folds(folder, monkeypatch):
    monkeypatch.setattr(SiftRecipe, "words", 20)
    found = with_cross_validation(
        study(open_dataset(folder), Candidates(), Classifier()), lambda done, total: None
    )
    assert set(found.precisions) == {"stage-network", "stage-sift, cross-validated"}
    assert set(found.precisions["stage-sift, cross-validated"]) == {"skyGnd", "box"}
