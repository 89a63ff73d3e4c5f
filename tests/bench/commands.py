"""Times each command from its start to its results, with its peak memory, on inputs of several sizes:

PYTHONPATH=tests build/venv/bin/python -m bench.commands cpu cuda --scan LIDC-IDRI-0003
"""

import argparse
import itertools
import re
import tempfile
from functools import partial
from pathlib import Path

from bench.inputs import SYNTHETIC, Arguments, cadnode, real_scan
from bench.timing import seconds_of
from support.memory import peak_bytes


def measure(arguments: Arguments, backend: str, runs: int, folder: Path) -> str:
    """The run that takes the memory is not timed."""
    outs = (folder / f"{backend}-{run}" for run in itertools.count())
    peak_mib = peak_bytes(cadnode, *arguments, "--backend", backend, "--out", next(outs), threads=None) >> 20
    times = [seconds_of(lambda: cadnode(*arguments, "--backend", backend, "--out", next(outs))) for _ in range(runs)]
    return f"{backend} {sorted(times)[runs // 2]:5.2f} s {peak_mib:5} MiB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("backends", nargs="+", choices=("cpu", "cuda"))
    parser.add_argument("--scan", type=Path, help="a real chest CT that shows the liver too")
    parser.add_argument("--only", default="", help="a regular expression for the names of the cases")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    analyses = ("lung-nodules", "liver") if options.scan else ()
    cases = {f"real scan, {name}": partial(real_scan, options.scan, name) for name in analyses} | SYNTHETIC
    for name in filter(re.compile(options.only).search, cases):
        with tempfile.TemporaryDirectory() as folder:
            arguments = cases[name](Path(folder) / "input")
            figures = [measure(arguments, backend, options.runs, Path(folder)) for backend in options.backends]
        print(f"{name:36}", *figures, sep="   ", flush=True)


if __name__ == "__main__":
    main()
