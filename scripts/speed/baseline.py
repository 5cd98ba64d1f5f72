"""Timing another commit beside this checkout."""

import ast
import io
import os
import subprocess
import tarfile
import tempfile
from collections.abc import Callable
from pathlib import Path

from timing import Rows, python

SCRIPTS = Path(__file__).resolve().parent


def beside(commit: str, section: Callable[[], Rows]) -> Rows:
    """The section, with the commit's figure in brackets after each of ours."""
    code = f"import {section.__module__} as s; print([*s.{section.__name__}()])"
    archive = subprocess.check_output(["git", "archive", commit], cwd=SCRIPTS.parents[1])
    with tempfile.TemporaryDirectory() as old, tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        tar.extractall(old, filter="data")
        env = os.environ | {"PYTHONPATH": f"{old}{os.pathsep}{SCRIPTS}"}
        header, *old_rows = ast.literal_eval(python("-c", code, env=env, cwd=old))
    yield header
    for (title, *ours), (_, *theirs) in zip([*section()][1:], old_rows, strict=True):
        yield [title, *(f"{a} ({b})" if b else a for a, b in zip(ours, theirs, strict=True))]
