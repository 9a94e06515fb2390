import pytest


@pytest.fixture
def data(tmp_path, monkeypatch):
    """Return an empty EDUSIM_DATA directory, and use an empty cache and working directory."""
    for name in ("data", "cache", "work"):
        (tmp_path / name).mkdir()
    monkeypatch.setenv("EDUSIM_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("EDUSIM_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path / "work")
    return tmp_path / "data"
