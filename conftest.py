import os
from pathlib import Path

import pytest
from hypothesis import settings

# Seeded and quick. The first example of a test may wait for a kernel to compile.
settings.register_profile("steadywhite", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("steadywhite")


@pytest.fixture(scope="session")
def data():
    """The folder of real data."""
    folder = os.environ.get("STEADYWHITE_DATA")
    if not folder:
        pytest.skip("STEADYWHITE_DATA names no folder of real data")
    return Path(folder)


@pytest.fixture(autouse=True)
def _files_for_examples(request):
    """The examples in docstrings run in a folder with photo.jpg, and with two more photos in shoot/."""
    if isinstance(request.node, pytest.DoctestItem):
        from matplotlib import cbook
        from PIL import Image

        request.getfixturevalue("monkeypatch").chdir(request.getfixturevalue("tmp_path"))
        Path("shoot").mkdir()
        with Image.open(cbook.get_sample_data("grace_hopper.jpg", asfileobj=False)) as photo:
            for name in ("photo.jpg", "shoot/1.jpg", "shoot/2.jpg"):
                photo.reduce(4).save(name)
