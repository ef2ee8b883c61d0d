import pytest


@pytest.fixture
def path(tmp_path):
    """The database that `connect` opens."""
    return tmp_path / "memory.db"
