"""Runs the cadnode program."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]


@dataclass(frozen=True)
class Program:
    path: Path

    def __fspath__(self):
        return os.fspath(self.path)

    def __call__(self, *arguments, status=0, timeout=300, **options):
        """Runs it to its end, and checks its exit status unless `status` is None. `options` go to subprocess.run."""
        command = [str(word) for word in (self.path, *arguments)]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=timeout, **options)
        assert status in (None, done.returncode), f"exit status {done.returncode} from {command}:\n{done.stderr}"
        return done
