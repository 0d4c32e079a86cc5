"""What every package's tests share."""

import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile("seeded", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of public models, sounds and art, which is not part of the repository."""
    folder = Path(os.environ.get("ANCON_TEST_DATA") or Path(__file__).parent.parent / "shared" / "data").resolve()
    if not folder.is_dir():
        pytest.skip(f"The public test data is not at {folder}. Set ANCON_TEST_DATA to its folder.")
    return folder
