"""The settings of a study, for the study file and the command line.

They are declared in one place: the keywords and the docstring of `benchmark` or `identify`.
"""

import inspect
import re
from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, get_args

_PYTHON_ONLY = ("executor", "progress")


class Setting(NamedTuple):
    kind: type  # Path, or else the first that its annotation allows
    help: str


def settings_of(function: Callable[..., Any], *documented_in: Any) -> dict[str, Setting]:
    """The keywords that text can set. Other functions' docstrings may describe some of them."""
    texts = described(*documented_in, function)
    return {
        name: Setting(_kind(p.annotation), texts.get(name, ""))
        for name, p in inspect.signature(function).parameters.items()
        if p.kind is p.KEYWORD_ONLY and name not in _PYTHON_ONLY
    }


def described(*functions: Any) -> dict[str, str]:
    """What their docstrings say of each argument, up to any sentence that starts "In Python"."""
    docs = "\n".join(inspect.getdoc(function) or "" for function in functions)
    entries = re.findall(r"^ {4}(\w+): (.*(?:\n {8}.*)*)", docs, re.MULTILINE)
    return {name: " ".join(text.split()).partition(" In Python")[0] for name, text in entries}


def _kind(annotation: Any) -> type:
    kinds = get_args(annotation) or (annotation,)
    return Path if PathLike[str] in kinds else kinds[0]
