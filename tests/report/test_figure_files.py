"""The report's quick way to save figures, against Matplotlib's own."""

import gc
import multiprocessing
import os
import re
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import loky
import matplotlib
import numpy as np
import pytest
from PIL import Image, ImageFilter

from gym_bandits.errors import InputError
from gym_bandits.report import figure_files, page, plots
from gym_bandits.report.canvas import Canvas
from gym_bandits.report.figure_files import Plot, writing_figures
from gym_bandits.report.formats import PAGE_WIDTH
from gym_bandits.report.style import Place
from gym_bandits.results.measures import Measure

needs_poppler = pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs Poppler on PATH")
same_sizes = pytest.mark.skipif(
    matplotlib.__version_info__ < (3, 11), reason="its formats disagree on the height of text"
)


def line(title, top, place, maths=False):
    canvas = Canvas(1, maths, place)
    (curve,) = canvas.axes[0].plot([0, 1], [0, top], marker="o")
    canvas.label(canvas.axes[0], "AVATAR, Type", "y", title)
    return canvas.finish([(curve, "curve"), (curve, " ")])


def write(plots, folder):
    with writing_figures(plots, folder):
        pass


def both_ways(draw, folder):
    """Write quick.* as the report does, and plain.* by `savefig`."""
    write({"quick": Plot(draw)}, folder)
    with matplotlib.rc_context({"text.hinting": "none"}):
        figure = draw(Place(width=PAGE_WIDTH))
        for suffix in "png", "pdf":
            figure.savefig(folder / f"plain.{suffix}")


def words(pdf):
    found = subprocess.check_output(["pdftotext", "-bbox", pdf, "-"], encoding="utf-8")
    boxes = re.findall(r'<word xMin="(.*?)" yMin="(.*?)" xMax="(.*?)" yMax="(.*?)">(.*?)<', found)
    boxes.sort(key=lambda box: box[4])
    return [box[4] for box in boxes], np.array([box[:4] for box in boxes], float)


@same_sizes
def test_the_picture_is_that_of_savefig(results, tmp_path):
    env = results.envs[0]
    few = results.select(envs=env, agents=["ucb1", "<b>"])
    panels = [(env, Measure("regret"), options) for options in page.PANELS]
    both_ways(partial(plots.plot_curves, few, panels), tmp_path)
    # The blur forgives a shift of under a pixel, but not the loss of a line or of a letter.
    quick, plain = (
        np.array(Image.open(tmp_path / f"{name}.png").filter(ImageFilter.BoxBlur(4)), float)
        for name in ("quick", "plain")
    )
    assert np.abs(quick - plain).max() < 40


@needs_poppler
@pytest.mark.parametrize(
    ("title", "top", "maths"),
    [
        ("ε-greedy ≥ Tsallis", 1, False),
        ("Above 1e7, which stands on the axis", 3e7, False),
        ("e\u0301 has two characters", 1, False),
        pytest.param(r"Maths: $\alpha^2$", 1, True, marks=same_sizes),
    ],
)
def test_a_pdf_has_the_words_of_savefig_in_their_places(title, top, maths, tmp_path):
    both_ways(partial(line, title, top, maths=maths), tmp_path)
    (quick, boxes), (plain, places) = words(tmp_path / "quick.pdf"), words(tmp_path / "plain.pdf")
    assert quick == plain and "AVATAR," in quick
    np.testing.assert_allclose(boxes, places, atol=1)  # points
    np.testing.assert_allclose(*(b[:, 2] - b[:, 0] for b in (boxes, places)), atol=0.1)  # kerning
    fonts = subprocess.check_output(["pdffonts", tmp_path / "quick.pdf"], text=True)
    assert "TrueType" in fonts and "Type 3" not in fonts


@needs_poppler
def test_a_second_font_gives_what_the_first_lacks(tmp_path):
    with matplotlib.rc_context({"font.family": ["DejaVu Sans", "STIXGeneral"]}):
        write({"quick": Plot(partial(line, "ℊ", 1))}, tmp_path)
    assert "STIX" in subprocess.check_output(["pdffonts", tmp_path / "quick.pdf"], text=True)


def test_a_users_settings_for_saving_hold(tmp_path):
    settings = {"savefig.transparent": True, "savefig.bbox": "tight", "savefig.pad_inches": 1}
    with matplotlib.rc_context(settings | {"figure.autolayout": True}):
        both_ways(partial(line, "title", 1), tmp_path)
    quick, plain = (np.array(Image.open(tmp_path / f"{n}.png")) for n in ("quick", "plain"))
    np.testing.assert_allclose(quick.shape, plain.shape, atol=2)
    assert quick[0, 0, 3] == 0 and quick[100:, 100:, 3].any() and not quick[:100, :, 3].any()


def test_an_agent_keeps_its_style_where_others_are_missing(results):
    env = results.envs[1]
    tail = page._env_plots(results, env)[results.rank_by(env)]["tail"].draw(Place())
    styles = (
        {
            curve.get_label(): (curve.get_color(), curve.get_marker())
            for curve in figure.axes[0].lines
        }
        for figure in (tail, results.plot(env=env))
    )
    assert next(styles) == next(styles)


SCRIPT = """
import pathlib, sys, time, loky, matplotlib, gym_bandits.report.figure_files as files
from gym_bandits.report.canvas import Canvas

print("started")
loky.cpu_count, files.FIGURES_PER_PROCESS = lambda: 2, 1
matplotlib.rcParams["axes.facecolor"] = "red"

def draw(place):
    canvas = Canvas(1, False, place)
    canvas.label(canvas.axes[0], "x", "y", "title")
    return canvas.figure

with files.writing_figures({"alone": files.Plot(draw)}, pathlib.Path()):
    pass
with files.writing_figures(dict.fromkeys("ab", files.Plot(draw)), pathlib.Path()):
    for _ in range(1200):
        if len(list(pathlib.Path().glob("[ab].svg"))) == 2:
            print("a worker drew both")
            break
        time.sleep(0.1)
"""


def test_a_worker_writes_the_same_bytes_for_a_script_with_no_guard(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT, encoding="utf-8")
    env = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}
    done = subprocess.run(
        [sys.executable, "script.py"], cwd=tmp_path, env=env, capture_output=True, text=True
    )
    assert (done.stdout, done.stderr) == ("started\na worker drew both\n", "")
    for suffix in "png", "pdf", "svg":
        assert len({(tmp_path / f"{n}.{suffix}").read_bytes() for n in ("alone", "a", "b")}) == 1
    assert b"#ff0000" in (tmp_path / "a.svg").read_bytes()


@pytest.fixture
def two_processes(monkeypatch):
    monkeypatch.setattr(loky, "cpu_count", lambda: 2)
    monkeypatch.setattr(figure_files, "FIGURES_PER_PROCESS", 1)


@pytest.mark.usefixtures("two_processes")
@pytest.mark.parametrize("obstacle", ["daemon", "no semaphores", "no process"])
def test_figures_are_written_where_no_worker_can_start(obstacle, monkeypatch, tmp_path):
    def refuse(*_, **__):
        raise OSError(obstacle)

    if obstacle == "daemon":
        monkeypatch.setattr(multiprocessing.current_process(), "daemon", True)
        monkeypatch.delattr(loky, "ProcessPoolExecutor")
    else:
        method = "__init__" if obstacle == "no semaphores" else "submit"
        monkeypatch.setattr(loky.ProcessPoolExecutor, method, refuse)
    write(dict.fromkeys("ab", Plot(partial(line, "title", 1))), tmp_path)
    assert len(list(tmp_path.iterdir())) == 6


@pytest.mark.usefixtures("two_processes")
def test_an_error_is_raised_and_leaves_nothing_behind(tmp_path):
    before = gc.get_threshold(), set(multiprocessing.active_children())
    with pytest.raises(InputError, match="cannot set the maths"):
        write(dict.fromkeys("abcd", Plot(partial(line, r"$\nosuch$", 1, maths=True))), tmp_path)
    assert gc.get_threshold() == before[0]
    assert set(multiprocessing.active_children()) <= before[1]
