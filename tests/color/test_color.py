"""Against colour-science, and published values."""

import colour
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from steadywhite import Illuminant, UsageError
from steadywhite.color.adaptation import MAX_GAIN, adaptation_matrix, von_kries_gains
from steadywhite.color.angles import recovery_error, reproduction_error, unit
from steadywhite.color.arc import arc_to_rgb, rgb_to_arc
from steadywhite.color.code_points import code_points_of, space_of_code_points
from steadywhite.color.spaces import SPACES, SRGB, xy_to_xyz
from steadywhite.color.temperature import xyz_to_temperature

RAMP = np.linspace(0, 1, 257)
colors = st.tuples(*[st.floats(0.01, 1)] * 3).map(np.array)


@pytest.mark.parametrize(
    ("name", "decode"),
    [
        ("srgb", colour.models.eotf_sRGB),
        ("adobe-rgb", colour.RGB_COLOURSPACES["Adobe RGB (1998)"].cctf_decoding),
        ("prophoto", colour.models.cctf_decoding_ProPhotoRGB),
        ("bt2020", lambda x: colour.models.oetf_inverse_BT2020(x, is_12_bits_system=True)),
        ("bt2100-pq", lambda x: colour.models.eotf_ST2084(x) / 10_000),
        ("bt2100-hlg", colour.models.oetf_inverse_BT2100_HLG),
    ],
)
def test_transfer_curves(name, decode):
    curve = SPACES[name].curve
    np.testing.assert_allclose(curve.decode(RAMP), decode(RAMP), atol=2e-5)
    np.testing.assert_allclose(curve.encode(curve.decode(RAMP)), RAMP, atol=1e-6)
    assert curve.decode(RAMP.astype(np.float32)).dtype == np.float32


@pytest.mark.parametrize(
    ("name", "theirs"),
    [
        ("display-p3", "Display P3"),
        ("adobe-rgb", "Adobe RGB (1998)"),
        ("prophoto", "ProPhoto RGB"),
        ("bt2020", "ITU-R BT.2020"),
        ("acescg", "ACEScg"),
    ],
)
def test_primaries(name, theirs):
    expected = colour.matrix_RGB_to_RGB(theirs, "ITU-R BT.709", "Bradford")
    np.testing.assert_allclose(SPACES[name].matrix_to(SRGB), expected, atol=1e-3)


@pytest.mark.parametrize(("ours", "theirs"), [("bradford", "Bradford"), ("cat16", "CAT16")])
def test_adaptation(ours, theirs):
    source = SRGB.to_xyz @ (light := np.array([1.0, 0.6, 0.3]))
    expected = colour.adaptation.matrix_chromatic_adaptation_VonKries(
        source / source[1], SRGB.to_xyz.sum(1), theirs
    )
    found = SRGB.to_xyz @ adaptation_matrix(light, SRGB, 1, ours) @ np.linalg.inv(SRGB.to_xyz)
    np.testing.assert_allclose(found, expected, atol=1e-6)


@given(st.tuples(*[st.floats(0, 1)] * 3), st.floats(0, 2))
def test_gains_are_bounded(light, strength):
    gains = von_kries_gains(light, SRGB, strength)
    assert 1 / MAX_GAIN <= gains.min() <= gains.max() <= MAX_GAIN


@pytest.mark.parametrize(("name", "kelvin", "tint"), [("A", 2856, 0), ("D50", 5003, 9.6), ("D65", 6504, 9.6)])
def test_standard_illuminants_report_their_own_temperature(name, kelvin, tint):
    xyz = xy_to_xyz(colour.CCS_ILLUMINANTS["CIE 1931 2 Degree Standard Observer"][name])
    for space in (SRGB, SPACES["display-p3"]):
        light = Illuminant.of(np.linalg.solve(space.to_xyz, xyz), space)
        assert (light.kelvin, light.tint) == (pytest.approx(kelvin, abs=4), pytest.approx(tint, abs=0.2))


@pytest.mark.parametrize("kelvin", [1200, 2000, 3200, 7500, 20000])
@pytest.mark.parametrize("duv", [-0.02, 0, 0.01])
def test_temperature_against_ohno(kelvin, duv):
    xy = colour.UCS_uv_to_xy(colour.temperature.CCT_to_uv_Ohno2013([kelvin, duv]))
    found, tint = xyz_to_temperature(xy_to_xyz(xy))
    assert 1e6 / found == pytest.approx(1e6 / kelvin, abs=0.3)
    assert tint / 3000 == pytest.approx(duv, abs=3e-5)


@given(st.floats(2600, 90_000), st.floats(-40, 20))
def test_kelvin_and_tint_survive_a_round_trip(kelvin, tint):
    light = Illuminant.from_kelvin(kelvin, tint)
    assert (1e6 / light.kelvin, light.tint) == (
        pytest.approx(1e6 / kelvin, abs=0.01),
        pytest.approx(tint, abs=0.01),
    )


def test_daylight_is_neutral():
    assert recovery_error(Illuminant.from_kelvin(6504), (1, 1, 1)) < 0.05


@pytest.mark.parametrize("rgb", [(0, 1, 0), (0, 0, 1), (1, 0, 1), (0.1, 0.3, 1)])
def test_a_colour_off_the_scale_has_no_temperature(rgb):
    assert (Illuminant.of(rgb).kelvin, Illuminant.of(rgb).tint) == (None, None)


def test_an_unknown_camera_has_no_temperature():
    assert Illuminant.of((0.5, 1, 0.6), "camera").kelvin is None
    with pytest.raises(UsageError, match="no colour matrix"):
        Illuminant.from_kelvin(3000, space="camera")


@pytest.mark.parametrize(
    ("rgb", "arc"),
    [
        ((1, 1, 1), (0, 0)),
        ((1, 0, 0), (54.735610, 0)),
        ((0, 1, 0), (-27.367805, 47.402429)),
        ((0, 1, 1), (-35.264390, 0)),
        ((0.5, 1, 0.25), (-5.315221, 27.618698)),
        ((0.6, 0.8, 0.9), (-8.730957, -3.024492)),
    ],
)
def test_arc_values(rgb, arc):
    np.testing.assert_allclose(rgb_to_arc(rgb), arc, atol=1e-6)


@given(colors)
def test_arc_keeps_the_angle_to_grey_and_inverts(rgb):
    assert np.hypot(*rgb_to_arc(rgb)) == pytest.approx(recovery_error(rgb, (1, 1, 1)), abs=1e-9)
    np.testing.assert_allclose(arc_to_rgb(rgb_to_arc(rgb)), unit(rgb), atol=1e-12)


@given(colors, colors, colors)
def test_the_reproduction_error_does_not_depend_on_the_light(estimate, truth, other):
    assert reproduction_error(estimate * other, truth * other) == pytest.approx(
        reproduction_error(estimate, truth), abs=1e-6
    )
    assert reproduction_error((1, 1, 1), truth) == pytest.approx(recovery_error((1, 1, 1), truth), abs=1e-9)


def test_code_points():
    assert space_of_code_points(9, 16) == SPACES["bt2100-pq"]
    assert space_of_code_points(2, 2) == SRGB
    assert code_points_of(SPACES["display-p3"]) == (12, 13)
