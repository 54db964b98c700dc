import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

from playwright.sync_api import expect

ROOT = Path(__file__).parents[2]


def test_a_slider_redraws_in_jupyterlab(page, tmp_path):
    shutil.copy(ROOT / "notebooks/02_data.ipynb", tmp_path)
    env = {f"JUPYTER{name}_DIR": str(tmp_path / "jupyter") for name in ("_RUNTIME", "_CONFIG")}
    env["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    options = [
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        "--port=0",
        "--expose-app-in-browser",
    ]
    options += ["--LabApp.news_url=None", "--LabApp.extension_manager=readonly"]
    options += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    command = [sys.executable, "-m", "jupyterlab", *options]
    with subprocess.Popen(command, cwd=tmp_path, env={**os.environ, **env}) as server:
        try:
            while not list(tmp_path.glob("jupyter/jpserver-*.html")) and server.poll() is None:
                time.sleep(0.2)
            lab = json.loads(next(tmp_path.glob("jupyter/jpserver-*.json")).read_text())
            page.set_viewport_size({"width": 1200, "height": 8000})  # so that every cell is drawn
            page.goto(f"{lab['url']}lab/tree/02_data.ipynb?token={lab['token']}")
            page.get_by_text("| Idle").wait_for(timeout=120_000)
            page.evaluate("void jupyterapp.commands.execute('notebook:run-all-cells')")
            picture = page.locator(".widget-html img")
            before = picture.get_attribute("src", timeout=180_000)
            page.locator(".noUi-handle").press("ArrowLeft")
            expect(picture).not_to_have_attribute("src", before, timeout=60_000)
        finally:
            server.terminate()
