"""Runs the cadnode program."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

PROJECT = Path(__file__).resolve().parents[2]
PROGRAM_PATH = Path(os.environ.get("CADNODE", PROJECT / "build" / "cadnode")).resolve()


@dataclass(frozen=True)
class Program:
    path: Path

    def __fspath__(self) -> str:
        return os.fspath(self.path)

    def __call__(
        self, *arguments: object, status: int | None = 0, timeout: float = 300, **options: Any
    ) -> subprocess.CompletedProcess[str]:
        """Runs it to its end, and checks its exit status unless `status` is None. `options` go to subprocess.run."""
        command = [str(word) for word in (self.path, *arguments)]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=timeout, **options)
        assert status in (None, done.returncode), f"exit status {done.returncode} from {command}:\n{done.stderr}"
        return done
