"""Tests and chapters run in a cache and a store of their own."""

import os
import shutil
import tempfile
from functools import partial

from nbmake import nb_run

from uatrlib.experiments.kernels import PortlessManager


def pytest_configure(config):
    nb_run.NotebookClient = partial(nb_run.NotebookClient, kernel_manager_class=PortlessManager)
    if hasattr(config, "workerinput"):
        return  # an xdist worker inherits the environment
    scratch = tempfile.mkdtemp(prefix="uatr-tests-")
    config.add_cleanup(lambda: shutil.rmtree(scratch, ignore_errors=True))
    os.environ.update(
        UATR_CACHE=f"{scratch}/cache",
        UATR_STORE=f"{scratch}/store",
        OMP_NUM_THREADS="1",
        CUDA_VISIBLE_DEVICES="",
    )
