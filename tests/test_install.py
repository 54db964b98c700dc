import os
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest

from uatrlib.errors import InputError
from uatrlib.publishing.build import build_book
from uatrlib.publishing.sources import point_at_repository

ROOT = Path(__file__).parents[1]


def test_the_package_works_outside_the_checkout(tmp_path, uatr, hums):
    install = ["install", "--quiet", "--no-deps", "--no-build-isolation", "--no-index"]
    subprocess.run(
        [sys.executable, "-m", "pip", *install, "--target", tmp_path / "lib", ROOT], check=True
    )
    (tmp_path / "empty").mkdir()
    outside = {
        "cwd": tmp_path / "empty",
        "env": {**os.environ, "PYTHONPATH": str(tmp_path / "lib")},
    }
    script = (
        "import pathlib, uatrlib; from uatrlib.timbre.model import load_model; load_model();"
        "from uatrlib.publishing.sources import ensure_sources; ensure_sources(pathlib.Path());"
        "print(uatrlib.__file__)"
    )
    origin = subprocess.check_output([sys.executable, "-c", script], text=True, **outside)
    assert origin.startswith(str(tmp_path / "lib"))
    for name in (
        "notebooks/01_listening.ipynb",
        "book/results/shipsear_thresholds.csv",
        "_toc.yml",
    ):
        assert (tmp_path / "empty" / name).read_bytes() == (ROOT / name).read_bytes()
    assert "Accuracy" in uatr("train", "--data", hums, "--out", "run", **outside).stdout


def test_a_book_skips_what_is_unchanged_and_fails_with_its_cells(tmp_path, hums, capsys):
    def write_chapter(code):
        parameters = 'data = ""\nscale = ""\nseed = 0'
        cells = [nbformat.v4.new_markdown_cell("# One"), nbformat.v4.new_code_cell(code)]
        cells.insert(1, nbformat.v4.new_code_cell(parameters, metadata={"tags": ["parameters"]}))
        kernel = {
            "kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}
        }
        nbformat.write(
            nbformat.v4.new_notebook(cells=cells, metadata=kernel), folder / "notebooks/01.ipynb"
        )

    folder = tmp_path / "mine"
    (folder / "notebooks").mkdir(parents=True)
    shutil.copytree(ROOT / "book/_static", folder / "book/_static")
    shutil.copy(ROOT / "_config.yml", folder)
    (folder / "_toc.yml").write_text("format: jb-book\nroot: notebooks/01\n")
    point_at_repository(folder, "https://github.com/someone/fork")
    write_chapter("print('seed is', seed + 40)")
    for _ in range(2):
        build_book(folder, str(hums), seed=2)
    assert "unchanged" in capsys.readouterr().out.splitlines()[1]
    page = (folder / "_build/html/notebooks/01.html").read_text(encoding="utf-8")
    assert "seed is 42" in page and str(hums) not in page
    assert "colab.research.google.com/github/someone/fork/blob/main/notebooks/01.ipynb" in page
    write_chapter("1 / 0")
    with pytest.raises(InputError, match="01.ipynb failed: ZeroDivisionError"):
        build_book(folder, str(hums))
