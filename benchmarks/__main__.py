"""Print the table of the manual's page on speed. Run it on an idle machine."""

import argparse
import os
import sys
from pathlib import Path

from benchmarks import kills, speed
from uatrlib.errors import require_known

PARTS = [
    speed.training,
    speed.accuracy,
    speed.throughput,
    speed.cqt,
    speed.timbre,
    speed.sweep,
    speed.commands,
    speed.size,
    kills.kills,
]
names = [part.__name__ for part in PARTS]
parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
parser.add_argument("parts", nargs="*", default=names, help=f"any of: {', '.join(names)}")
parser.add_argument("--scale", default="quick")
parser.add_argument("--epochs", type=int, default=30)
options = parser.parse_args()
for name in options.parts:
    require_known("part", name, names)

# Plain papermill finds its kernel on the PATH.
os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
print("| Work | Plain | Ours | Outcome |\n|---|---|---|---|")
for name in options.parts:
    for row in PARTS[names.index(name)](options.scale, options.epochs):
        print(f"| {' | '.join(row)} |", flush=True)
