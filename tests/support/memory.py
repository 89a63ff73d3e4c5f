"""How much memory a command takes."""

import os
import subprocess
import sys

# A small process in between, since a child's peak includes that of its parent before the fork.
MEASURE = """import os, sys
_, status, usage = os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)
print(usage.ru_maxrss)
sys.exit(status != 0)"""


def peak_bytes(*command: str | os.PathLike[str], threads: int | None = 2) -> int:
    """The command must succeed. None is for as many threads as it likes."""
    environment = {**os.environ, "OMP_NUM_THREADS": str(threads)} if threads else None
    return 1024 * int(
        subprocess.check_output([sys.executable, "-S", "-c", MEASURE, *command], env=environment).split()[-1]
    )
