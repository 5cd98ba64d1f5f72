"""What scripts/bootstrap.py asks of pip, which is a mock here."""

import importlib.util
import subprocess
import sys
import tomllib
from pathlib import Path
from types import SimpleNamespace

import pytest

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
(TORCH,) = (name for name in PROJECT["optional-dependencies"]["dev"] if name.startswith("torch"))


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Installs for a command, and returns pip's calls. It finds a CPU build only where told."""
    spec = importlib.util.spec_from_file_location("bootstrap", ROOT / "scripts" / "bootstrap.py")
    spec.loader.exec_module(script := importlib.util.module_from_spec(spec))
    script.VENV, script.venv = tmp_path, SimpleNamespace(create=lambda *_, **__: None)

    def install(command, cpu_build="own index", platform="linux", fails=False):
        def run(call, stdout, stderr):
            assert stdout is sys.stderr and not {"-q", "--quiet"} & set(call)  # progress shows
            calls.append(call[4:])
            place = "PyTorch's" if script.CPU_INDEX in call else "own index"
            failed = place != cpu_build if f"{TORCH}+cpu" in call else fails
            return SimpleNamespace(returncode=int(failed))

        calls = []
        script.subprocess = SimpleNamespace(run=run, DEVNULL=subprocess.DEVNULL)
        script.sys = SimpleNamespace(platform=platform, stderr=sys.stderr, exit=sys.exit)
        script.install(script.EXTRAS[command])
        return calls

    return install


@pytest.mark.parametrize(("command", "extra"), [("demo", "sb3"), ("test", "dev")])
@pytest.mark.parametrize(("cpu_build", "tries"), [("own index", 1), ("PyTorch's", 2), (None, 2)])
def test_the_cpu_build_is_taken_where_it_can_be(install, command, extra, cpu_build, tries, capsys):
    *looks, last = install(command, cpu_build)
    assert [look[:2] for look in looks] == [["--no-deps", f"{TORCH}+cpu"]] * tries
    assert all("--timeout" in look and "--retries" in look for look in looks[1:])
    assert last == [TORCH, "-e", f"{ROOT}[{extra}]"]
    assert ("CUDA" in capsys.readouterr().err) == (cpu_build is None)


def test_the_demo_needs_no_development_tools():
    names = [name.partition(">")[0] for name in PROJECT["optional-dependencies"]["sb3"]]
    assert names == ["stable-baselines3", "sb3-contrib"]


@pytest.mark.parametrize("platform", ["darwin", "win32"])
def test_elsewhere_the_usual_build_has_no_cuda(install, platform):
    assert len(install("demo", platform=platform)) == 1


def test_a_torch_that_is_there_stays(install, tmp_path):
    name = TORCH.replace("==", "-") + ".dist-info"
    (tmp_path / "lib" / "python3.11" / "site-packages" / name).mkdir(parents=True)
    assert len(install("test")) == 1


def test_each_set_up_is_done_once_and_a_failed_one_again(install):
    with pytest.raises(SystemExit, match="pip failed"):
        install("demo", fails=True)
    commands = "demo", "demo", "test", "test", "demo"
    assert [bool(install(command)) for command in commands] == [True, False, True, False, False]
