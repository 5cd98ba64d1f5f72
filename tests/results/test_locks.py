"""A study's folder on a file system that has no flock."""

import errno
import os
import subprocess
import sys
import threading

import pytest

from gym_bandits.results.store import Store

fcntl = pytest.importorskip("fcntl")
pytestmark = pytest.mark.filterwarnings("ignore:.*flock")
DIES = """
import fcntl, os, sys
from gym_bandits.results.store import Store

def refuse(*_):
    raise OSError(int(sys.argv[2]), "no flock")

fcntl.flock = refuse
with Store(sys.argv[1]).locked(print):
    os._exit(9)
"""


@pytest.fixture(params=["ENOSYS", "ENOLCK", "EOPNOTSUPP"])
def code(request, monkeypatch):
    def refuse(*_):
        raise OSError(code, os.strerror(code))

    code = getattr(errno, request.param)
    monkeypatch.setattr(fcntl, "flock", refuse)
    return code


def test_a_second_writer_waits_for_the_first(code, tmp_path):
    store, waits, file = Store(tmp_path), threading.Event(), tmp_path / "file"

    def second():
        with store.locked(lambda _: waits.set()):
            store.write(file, b"second")

    with store.locked(pytest.fail), store.locked(pytest.fail):  # as the command and its study do
        (thread := threading.Thread(target=second, daemon=True)).start()
        assert waits.wait(30)
        store.write(file, b"first")
    thread.join(30)
    assert file.read_bytes() == b"second"


def test_a_killed_writer_does_not_block_the_next(code, tmp_path):
    assert subprocess.run([sys.executable, "-c", DIES, tmp_path, str(code)]).returncode == 9
    entered = threading.Event()

    def enter():
        with Store(tmp_path).locked(print):
            entered.set()

    threading.Thread(target=enter, daemon=True).start()
    assert entered.wait(10)
