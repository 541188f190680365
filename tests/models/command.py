"""Calls the lockstep command, which the environment variable LOCKSTEP names."""

import json
import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any


class LockstepError(Exception):
    """The command ended with a status other than 0. Holds what it printed."""


def program() -> Path:
    return Path(os.environ.get("LOCKSTEP", "build/lockstep"))


def lockstep(verb: str, model: Path, inputs: dict[str, Path], *options: object) -> Any:
    """Gives the command's JSON report."""
    words = [str(program()), verb, str(model), *map(str, options)]
    for name, path in inputs.items():
        words += ["--input", f"{name}={path}" if len(inputs) > 1 else str(path)]
    with tempfile.TemporaryDirectory() as scratch:
        report = Path(scratch, "report.json")
        result = subprocess.run(
            [*words, "--json", report], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )
        if result.returncode != 0:
            raise LockstepError(f"{verb} ended with status {result.returncode}:\n{result.stdout}")
        return json.loads(report.read_text())
