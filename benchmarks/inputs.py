"""Keep what the benchmarks run on, so that `building.py` makes each thing once.

All are rendered or scripted. They take about 2 GB in the temp folder, or in $TOBACCOSTREAM_BENCHMARK_INPUTS. Delete
that folder to build them again, as after a change of the model.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path


def place(name: str) -> Path:
    home = os.environ.get("TOBACCOSTREAM_BENCHMARK_INPUTS") or Path(tempfile.gettempdir(), "tobaccostream-benchmarks")
    return Path(home, name, name).resolve()  # a folder each, so that no input is taken for part of another


def built(name: str) -> Path:
    """Return an input. It is built in a process of its own, as a child's peak memory starts at its parent's."""
    if not place(name).with_name(".built").exists():
        print(f"Building {name}", file=sys.stderr)
        subprocess.run([sys.executable, Path(__file__).with_name("building.py"), name], check=True)
    return place(name)
