import colour
import numpy as np
import pytest

import steadywhite as sw
from steadywhite.color.log_spaces import LOG_SPACES
from steadywhite.color.spaces import color_space

# In colour-science: the curve, and the gamut.
THEIRS = {
    "s-log3": ("S-Log3", "S-Gamut3.Cine"),
    "s-log3-s-gamut3": ("S-Log3", "S-Gamut3"),
    "v-log": ("V-Log", "V-Gamut"),
    "canon-log3": ("Canon Log 3", "Cinema Gamut"),
    "canon-log3-bt2020": ("Canon Log 3", "ITU-R BT.2020"),
    "canon-log3-bt709": ("Canon Log 3", "ITU-R BT.709"),
    "logc3": ("ARRI LogC3", "ARRI Wide Gamut 3"),
    "f-log": ("F-Log", "F-Gamut"),
    "f-log2": ("F-Log2", "F-Gamut"),
    "apple-log": ("Apple Log Profile", "ITU-R BT.2020"),
}


@pytest.mark.parametrize("name", LOG_SPACES)
def test_curve_and_gamut_are_those_of_colour_science(name):
    space, (curve, gamut), stored = color_space(name), THEIRS[name], np.linspace(0, 1.09, 1117)
    with np.errstate(invalid="ignore"):
        reflectance = colour.log_decoding(stored, curve)
    white = space.curve.diffuse_white
    np.testing.assert_allclose(space.curve.decode(stored) / white, reflectance, rtol=1e-6, atol=1e-7)
    np.testing.assert_allclose(space.curve.encode(reflectance * white), stored, atol=1e-6)
    theirs = colour.RGB_COLOURSPACES[gamut]
    matrix = colour.normalised_primary_matrix(theirs.primaries, theirs.whitepoint)
    np.testing.assert_allclose(space.to_xyz, matrix, atol=1e-6)


@pytest.mark.parametrize("name", LOG_SPACES)
def test_any_float_survives_a_round_trip(name):
    curve, stored = color_space(name).curve, np.linspace(-0.3, 1.4, 341)
    np.testing.assert_allclose(curve.encode(curve.decode(stored)), stored, atol=1e-6)
    assert curve.decode(1) == pytest.approx(1)
    assert curve.decode(0) == pytest.approx(curve.lowest)
    assert curve.lowest < 0


@pytest.mark.parametrize(
    ("spelling", "name"),
    [
        ("SLog3", "s-log3"),
        ("slog3-sgamut3.cine", "s-log3"),
        ("S-Gamut3/S-Log3", "s-log3-s-gamut3"),
        ("Panasonic V-Log L", "v-log"),
        ("Canon Log 3", "canon-log3"),
        ("Canon C-Log3 / Cinema Gamut", "canon-log3"),
        ("clog3_rec2020", "canon-log3-bt2020"),
        ("ARRI LogC", "logc3"),
        ("FLog", "f-log"),
        ("Apple Log", "apple-log"),
    ],
)
def test_spellings(spelling, name):
    assert color_space(spelling).name == name


@pytest.mark.parametrize("spelling", ["s-log2", "logc4", "canon-log", "v-log s-gamut3", "apple-log2"])
def test_another_curve_is_not_taken_for_one_of_these(spelling):
    with pytest.raises(sw.UsageError, match="unknown colour space"):
        color_space(spelling)
