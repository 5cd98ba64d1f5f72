"""Version 0.1.0, from git, to time beside this one."""

import ast
import io
import os
import subprocess
import tarfile
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from timing import Rows, python

CHECKOUT = Path(__file__).resolve().parents[2]
OLD_COMMIT = "385ac64"


@contextmanager
def old_checkout() -> Iterator[Path]:
    archive = subprocess.check_output(["git", "archive", OLD_COMMIT], cwd=CHECKOUT)
    with tempfile.TemporaryDirectory() as folder, tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        tar.extractall(folder, filter="data")
        python("-m", "compileall", "-q", folder)  # as pip does
        yield Path(folder)


def beside_old(section: Callable[[], Rows]) -> Callable[[], Rows]:
    """The section, with 0.1.0's figure in brackets after each of ours."""

    def both() -> Rows:
        code = f"import {section.__module__} as s; print([*s.{section.__name__}()])"
        with old_checkout() as old:
            env = os.environ | {"PYTHONPATH": f"{old}{os.pathsep}{Path(__file__).parent}"}
            header, *old_rows = ast.literal_eval(python("-c", code, env=env, cwd=old))
        yield header
        for (title, *ours), (_, *theirs) in zip([*section()][1:], old_rows, strict=True):
            yield [title, *(f"{a} ({b})" if b else a for a, b in zip(ours, theirs, strict=True))]

    return both
