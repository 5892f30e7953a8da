import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import WARM, patchwork

from steadywhite import Picture
from steadywhite.color.angles import recovery_error
from steadywhite.estimators.classical.edge_based import EdgeBased
from steadywhite.evaluation.metrics.boxes import Box, window_boxes
from steadywhite.evaluation.metrics.windows import window_measures
from steadywhite.evaluation.run.window_sharing import shortcut
from steadywhite.temporal.stability import standard_distance


def test_the_windows_are_the_corners_and_the_centre():
    boxes = window_boxes(240, 360)
    assert [(box.bottom - box.top, box.right - box.left) for box in boxes[::5]] == [
        (120, 180), (144, 216), (168, 252), (192, 288), (216, 324)
    ]  # fmt: skip
    assert [(box.top, box.left) for box in boxes[20:]] == [(0, 0), (0, 36), (24, 0), (24, 36), (12, 18)]


@given(*[st.builds(Box, *[st.integers(0, 8)] * 4)] * 2)
def test_a_box_without_another_covers_the_rest_once(box, other):
    def painted(*boxes):
        canvas = np.zeros((8, 8), int)
        for top, bottom, left, right in boxes:
            canvas[top:bottom, left:right] += 1
        return canvas

    assert np.array_equal(painted(*box.without(other)), painted(box) * (1 - painted(other)))


@given(
    size=st.tuples(st.integers(1, 110), st.integers(1, 110)) | st.just((96, 128)),
    setting=st.sampled_from(
        [(0, 1, 0), (0, np.inf, 0), (0, 4, 0), (0, 9, 4), (1, 1, 3), (2, 1, 1), (1, 2.5, 0.3)]
    ),
    hole=st.sampled_from([None, np.s_[50:, 70:], np.s_[20:40, 30:45], np.s_[10:30:7, 40:50:3]]),
    authors=st.booleans(),
)
def test_shared_work_gives_the_answer_of_each_window_alone(size, setting, hole, authors):
    valid = np.ones(size, bool)
    valid[hole or np.s_[:0]] = False
    frame = Picture(1.4 * patchwork(*size, seed=size[0]) * WARM, "linear-srgb", levels=(0, 1), mask=valid)
    order, p, sigma = setting
    method = EdgeBased(order=order, p=p, sigma=sigma, authors=authors)
    shared = shortcut(method, frame)
    for number, box in enumerate(window_boxes(*size)):
        light, alone = shared(number, frame.cropped(*box)), method(frame.cropped(*box))
        assert alone.confidence == 0 if light is None else recovery_error(light, alone) < 1e-3


def test_rounding_error_on_a_flat_frame_is_not_taken_for_curvature():
    frame = Picture(np.broadcast_to(0.3 * WARM, (60, 80, 3)), "linear-srgb")
    assert shortcut(EdgeBased(order=2, sigma=1), frame)(24, frame.cropped(*window_boxes(60, 80)[24])) is None


def test_window_measures_are_per_scale():
    lights = np.random.default_rng(0).uniform(0.3, 1, (25, 3))
    spread, recovery, _ = window_measures(lights, WARM)[3]
    assert spread == pytest.approx(standard_distance(lights[15:20]))
    assert recovery == pytest.approx(recovery_error(lights[15:20], WARM).mean())
