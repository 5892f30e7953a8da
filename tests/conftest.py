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
