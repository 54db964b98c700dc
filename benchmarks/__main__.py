"""Print the tables of the manual's page on speed. Run it on an idle machine."""

import argparse
import os
import sys
from pathlib import Path

from benchmarks import commands, functions, kills, speed
from uatrlib.errors import require_known

TABLES = {
    "| Work | Plain | Ours | Outcome |": [
        speed.training,
        speed.accuracy,
        speed.throughput,
        speed.cqt,
        speed.timbre,
        speed.sweep,
        kills.kills,
    ],
    "| Work | Small | Large | Of the large |": [
        commands.commands,
        commands.size,
        functions.functions,
    ],
}
names = [part.__name__ for parts in TABLES.values() for part in parts]
parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
parser.add_argument("parts", nargs="*", default=names, help=f"any of: {', '.join(names)}")
parser.add_argument("--scale", default="quick")
parser.add_argument("--epochs", type=int, default=30)
options = parser.parse_args()
for name in options.parts:
    require_known("part", name, names)

# Plain papermill finds its kernel on the PATH.
os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
for heading, parts in TABLES.items():
    if chosen := [part for part in parts if part.__name__ in options.parts]:
        print(f"\n{heading}\n|---|---|---|---|")
    for part in chosen:
        for row in part(options.scale, options.epochs):
            print(f"| {' | '.join(row)} |", flush=True)
