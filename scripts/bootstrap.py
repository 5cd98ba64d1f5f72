"""Set up .venv in the checkout, then run the demo or the tests. Needs only Python 3.11 or later.

python3 scripts/bootstrap.py demo
python3 scripts/bootstrap.py test [pytest's arguments]
"""

import os
import re
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
BIN = VENV / ("Scripts" if os.name == "nt" else "bin")
CPU_INDEX = "https://download.pytorch.org/whl/cpu"
# What `gym-bandits attack thompson` finds.
TRAP = (
    "Bandit-Adversarial-v0(means=[[0.0, 0.0], [0.142, 0.889], [1.0, 0.025]], "
    "changes=[410, 843], shuffle=True)"
)
COMMANDS = {
    "demo": [
        *(BIN / "gym-bandits", "run", "--horizon", "10000"),
        *("--runs", "1000", "--learner-runs", "6"),
        *("--env", "Ten fixed arms=Bandit-Bernoulli-v0", f"An adversary={TRAP}"),
        *("--agent", "ucb1", "epsilon-greedy", "thompson", "exp3", "a2c, preset=a2c"),
        *("--out", "results"),
    ],
    "test": [BIN / "python", "-m", "pytest", "-n", "auto", "--dist", "loadfile"],
}
EXTRAS = {"demo": "sb3", "test": "dev"}


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def pip(*arguments: str, quiet: bool = False) -> bool:
    """Whether pip succeeded. Its progress goes to standard error, away from the results."""
    command = [BIN / "python", "-m", "pip", *arguments]
    errors = subprocess.DEVNULL if quiet else None
    return subprocess.run(command, stdout=sys.stderr, stderr=errors).returncode == 0


def install_cpu_torch(torch: str) -> None:
    """On Linux the usual build brings CUDA, which these small networks do not use."""
    say("Looking for Torch's CPU build ...")
    alone = "install", "--no-deps", f"{torch}+cpu"  # all else comes from the user's own index
    elsewhere = "--index-url", CPU_INDEX, "--retries", "1", "--timeout", "10"
    if not (pip(*alone, quiet=True) or pip(*alone, *elsewhere, quiet=True)):
        say("It is out of reach. The usual build brings CUDA, which is several GB.")


def install(extra: str) -> None:
    wanted = (ROOT / "pyproject.toml").read_text(encoding="utf-8")
    stamps = [VENV / f"installed-{name}.toml" for name in (extra, "dev")]  # dev has everything
    if any(stamp.exists() and stamp.read_text(encoding="utf-8") == wanted for stamp in stamps):
        return
    say(f"Installing into {VENV} ...")
    venv.create(VENV, with_pip=True)
    (torch,) = re.findall(r'"(torch==[\d.]+)"', wanted)
    if sys.platform == "linux" and not any(VENV.glob(f"lib/*/*/{torch.replace('==', '-')}*")):
        install_cpu_torch(torch)
    if not pip("install", torch, "-e", f"{ROOT}[{extra}]"):
        sys.exit("pip failed, for the reason above. Run this again to carry on.")
    stamps[0].write_text(wanted, encoding="utf-8")


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("gym_bandits needs Python 3.11 or later.")
    if len(sys.argv) < 2 or sys.argv[1] not in COMMANDS:
        sys.exit(__doc__)
    install(EXTRAS[sys.argv[1]])
    sys.exit(subprocess.run([*COMMANDS[sys.argv[1]], *sys.argv[2:]], cwd=ROOT).returncode)
