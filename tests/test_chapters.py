import ast
import importlib
import pkgutil
import re
import subprocess
import sys
import types
from pathlib import Path

import nbformat
import pandas as pd
import pytest
import torch

from uatrlib import display
from uatrlib.errors import InputError
from uatrlib.experiments.notebooks import default_parameters
from uatrlib.publishing.sources import copy_sources, point_at_repository, repository_of

ROOT = Path(__file__).parents[1]
NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))
CHAPTERS = [path for path in NOTEBOOKS if re.match(r"(?!00)\d\d_", path.name)]


def cells(path, tag=None):
    found = nbformat.read(path, 4).cells
    return [cell for cell in found if tag is None or tag in cell.metadata.get("tags", ())]


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_shape(path):
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in cells(path))
    assert {"data", "scale", "seed"} <= set(default_parameters(path))
    (setup,) = cells(path, "setup")
    assert setup.source == cells(NOTEBOOKS[0], "setup")[0].source
    assert f'REPOSITORY = "{repository_of(ROOT)}"' in setup.source


@pytest.mark.parametrize("path", CHAPTERS, ids=lambda path: path.stem)
def test_each_solution_passes_and_each_blank_fails(path):
    module = re.search(r"import (\w+) as exercises", path.read_text(encoding="utf-8"))[1]
    exercises = importlib.import_module(f"uatrlib.exercises.{module}")
    blanks = cells(path, "exercise")
    assert 2 <= len(blanks) <= 4
    for cell in blanks:
        notebook = {"exercises": exercises}
        exec(cell.source, notebook)
        verdict = eval(ast.unparse(ast.parse(cell.source).body[-1]), notebook)
        assert "Not solved yet" in verdict.html and "<details" in verdict.html
        exercise = getattr(exercises, re.search(r"exercises\.(\w+)", cell.source)[1])
        assert exercise.mistake(exercise.solution) is None
        assert exercise.cases[0].hint in exercise.mistake(lambda *arguments: -123)
        assert "ZeroDivisionError" in exercise.mistake(lambda *arguments: 1 / 0)


def test_the_paper_map_names_real_code():
    rows = re.findall(
        r"(?m)^\|[^|]+\|([^|]*`[^|]*)\|", (ROOT / "book/paper_map.md").read_text("utf-8")
    )
    assert len(rows) > 20
    for row in set(rows) - {" In `uatrlib` "}:
        for name in re.findall("`(.+?)`", row):
            if "." in name:
                module, name = name.rsplit(".", 1)
            assert callable(pkgutil.resolve_name(f"uatrlib.{module}:{name}"))


def test_the_set_up_cell_installs_only_what_is_ours(tmp_path, monkeypatch):
    def installs():
        commands = []
        with monkeypatch.context() as colab:
            colab.setitem(sys.modules, "google.colab", types.ModuleType("google.colab"))
            colab.setattr(importlib.util, "find_spec", lambda name: None)
            colab.setattr(subprocess, "run", lambda command, check: commands.append(command[-1]))
            exec(cells(tmp_path / "notebooks" / CHAPTERS[0].name, "setup")[0].source, {})
        return commands

    copy_sources(ROOT, tmp_path)
    monkeypatch.chdir(tmp_path)
    if not repository_of(tmp_path):
        with pytest.raises(SystemExit, match="Upload the uatrlib wheel"):
            installs()
    with pytest.raises(InputError):
        point_at_repository(tmp_path, 'https://github.com/a/b"; import os #')
    point_at_repository(tmp_path, "https://github.com/someone/fork.git")
    assert repository_of(tmp_path) == "https://github.com/someone/fork"
    assert installs() == ["git+https://github.com/someone/fork"]
    (tmp_path / "uatrlib-9-py3-none-any.whl").touch()
    assert installs() == ["uatrlib-9-py3-none-any.whl"]


def test_a_site_embeds_recorded_audio_only_when_asked(monkeypatch):
    def embeds(simulated):
        return "<audio" in display.player(torch.randn(4000), 4000, simulated=simulated).html

    assert embeds(simulated=False)
    monkeypatch.setenv("UATR_STATIC", "1")
    assert embeds(simulated=True) and not embeds(simulated=False)
    monkeypatch.setenv("UATR_PUBLISH_AUDIO", "1")
    assert embeds(simulated=False)


def test_labels_stay_text():
    label = '"><script>$\\x$</script>'
    canvas, axes = display.figure()
    axes.set_title(label)
    view = display.note(label) + display.table(
        pd.DataFrame({label: [label]}, [label]), label, index=True
    )
    view += display.player(torch.randn(4000), 4000, label, simulated=True) + display.picture(
        canvas, label
    )
    assert "<script>" not in view.html


def test_a_slider_redraws_and_an_error_in_any_frame_fails_the_build(monkeypatch):
    def draw(n):
        return display.note(f"got {6 // n}")

    slider, output = display.explore(draw, n=[0, 2, 3]).children
    slider.value = 3
    assert "got 2" in output.value
    monkeypatch.setenv("UATR_STATIC", "1")
    with pytest.raises(ZeroDivisionError):
        display.explore(draw, n=[0, 2, 3])
    with pytest.raises(ZeroDivisionError):
        display.explore(lambda first, n: draw(n), first=[1], n=[0, 2, 3])
