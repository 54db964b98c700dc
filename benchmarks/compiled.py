"""The `uatr` command, made to compile a run that is too short to repay it."""

import runpy

from uatrlib.recognition import compiling

compiling.FEWEST_CELLS = 0
runpy.run_module("uatrlib", run_name="__main__")
