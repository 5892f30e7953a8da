import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from staged import scene

from steadywhite.errors import UsageError
from steadywhite.geometry.masks import hard_masks, soft_masks
from steadywhite.geometry.templates import CLASSES, COMMON_STAGES, STAGES, TEMPLATES, Layout


@st.composite
def layouts(draw):
    stage = draw(st.sampled_from(CLASSES))
    return Layout(stage, tuple(at + draw(st.floats(-1.4, 1.4)) for at in TEMPLATES[stage].typical))


def segment_at(layout, x, y):
    return layout.segments[layout.segment_map(100, 100)[int(10 * y), int(10 * x)]]


def test_there_are_thirteen_stages_of_which_seven_are_common():
    assert (len(STAGES), len(COMMON_STAGES)) == (13, 7)


@pytest.mark.parametrize(
    ("layout", "places"),
    [
        (Layout("skyBkgGnd", (2, 7)), {(5, 1.9): "sky", (5, 2.1): "background", (5, 7.1): "ground"}),
        (Layout("gndDiagBkgLR", (9, 5)), {(0.1, 8.5): "background", (9.9, 5.5): "ground"}),
        (Layout("box", (3, 6)), {(2.1, 4.1): "back", (5.2, 7.2): "back", (5.5, 6): "right wall"}),
        (Layout("box", (3, 6)), {(1.8, 6): "left wall", (3, 3.8): "ceiling", (3, 7.5): "floor"}),
        (Layout("1side-wallLR", (8, 4)), {(4, 2.2): "wall", (4, 1.8): "ceiling", (9, 4.2): "floor"}),
        (Layout("1side-wallRL", (2, 4)), {(6, 6.8): "wall", (6, 7.2): "floor", (1, 3.8): "ceiling"}),
        (Layout("corner", (6, 7)), {(3, 7.8): "left wall", (3, 8.2): "floor", (6.1, 1): "right wall"}),
        (Layout("persBkg", (2, 6, 3)), {(4, 3.2): "person", (2.2, 3.2): "background", (2.2, 9): "person"}),
    ],
)
def test_the_points_place_the_borders(layout, places):
    assert {place: segment_at(layout, *place) for place in places} == places


@given(layouts())
def test_masks_divide_the_picture_and_mirror_with_it(layout):
    masks, mirrored = layout.masks(31, 44), layout.mirrored()
    assert (masks.sum(axis=0) == 1).all()
    assert mirrored.mirrored().points == pytest.approx(layout.points)
    names = [
        name.replace("left", "right") if "left" in name else name.replace("right", "left")
        for name in layout.segments
    ]
    seen = mirrored.masks(31, 44)[[mirrored.segments.index(name) for name in names], :, ::-1]
    assert np.abs(seen - masks).mean() < 0.02


@pytest.mark.parametrize("stage", ["skyBkgGnd", "gndDiagBkgRL"])
def test_a_crop_keeps_the_borders_where_they_are_in_the_scene(stage):
    part = Layout(stage).cropped(2, 7, 1, 9).segment_map(80, 50)
    assert (part != Layout(stage).segment_map(100, 100)[10:90, 20:70]).mean() < 0.005


def test_soft_masks_are_frequencies_and_hard_masks_their_maximum():
    soft = soft_masks([Layout("skyGnd", (horizon,)) for horizon in (2, 4, 4, 4, 8)], 10)
    assert soft[1, :, 0].tolist() == pytest.approx([1, 1, 0.8, 0.8, 0.2, 0.2, 0.2, 0.2, 0, 0])
    np.testing.assert_array_equal(hard_masks(soft), Layout("skyGnd", (4,)).masks(10, 10))


@pytest.mark.parametrize("wrong", [("boxx", ()), ("box", (1,)), ("skyGnd", (np.nan,))])
def test_a_wrong_layout_is_refused(wrong):
    with pytest.raises(UsageError):
        Layout(*wrong)


def test_a_rendered_wall_recedes_the_way_its_name_says():
    for stage, sign in (("diagBkgLR", 1), ("diagBkgRL", -1), ("1side-wallLR", 1)):
        shown = scene(stage)
        assert shown.layout.stage == stage
        assert sign * (np.median(shown.nearness[:, :20]) - np.median(shown.nearness[:, -20:])) > 0.1
