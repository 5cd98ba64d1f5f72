import pytest


@pytest.fixture(autouse=True)
def sb3_log_folder(tmp_path, monkeypatch):
    """SB3's `learn` otherwise leaves a new folder in the system's temporary one."""
    monkeypatch.setenv("SB3_LOGDIR", str(tmp_path))
