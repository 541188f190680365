"""Runs ONNX's backend tests through `lockstep conform`, and checks the support table."""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path
from typing import Any

import onnx
from schemas import REFUSED_OPERATORS, check_table

DATA = Path(onnx.__file__).parent / "backend" / "test" / "data"
FEWEST_PASSES = {"node": 1690, "pytorch-converted": 82, "pytorch-operator": 35, "simple": 15}
REFUSED_DOMAINS = ("ai.onnx.ml", "ai.onnx.preview.training")
# A case may be skipped only with a message that names one of these.
REFUSALS = re.compile(
    "|".join(
        [
            *(rf"\b{name}\b" for name in sorted(REFUSED_OPERATORS)),
            *(rf"{re.escape(domain)}[\w.]+" for domain in REFUSED_DOMAINS),
            "type string",
            "Dropout in training mode",
        ]
    )
)
# These two store 1.9e-7 of float32 noise where the exact result is 0. The tolerance is the one that
# ONNX gives them in its own test/test_backend_reference.py.
TOLERANCES = {"test_dft_inverse": {"atol": 1e-6}, "test_dft_inverse_opset19": {"atol": 1e-6}}


def stage(suite: str, folder: Path) -> Path:
    """Links a suite's files into `folder`, and adds the tolerances that ONNX keeps elsewhere."""
    staged = folder / suite
    shutil.rmtree(staged, ignore_errors=True)
    shutil.copytree(DATA / suite, staged, copy_function=os.link)
    for name, tolerance in TOLERANCES.items():
        if (staged / name).is_dir():
            (staged / name / "data.json").write_text(json.dumps(tolerance))
            print(f"{suite}: {name} is compared at ONNX's own atol of {tolerance['atol']}")
    return staged


def conform(lockstep: Path, folder: Path, jobs: int) -> list[dict[str, Any]]:
    report = folder.with_suffix(".json")
    report.unlink(missing_ok=True)
    command = [str(lockstep), "conform", str(folder), "--json", str(report), "--jobs", str(jobs)]
    result = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    if result.returncode != 0:
        sys.exit(f"{result.stdout}{' '.join(command)} ended with status {result.returncode}")
    cases: list[dict[str, Any]] = json.loads(report.read_text())["cases"]
    return cases


def judge(suite: str, cases: list[dict[str, Any]]) -> list[str]:
    """Prints the suite's counts, and gives what is wrong with them."""
    faults = []
    passed = 0
    refused: Counter[str] = Counter()
    for case in cases:
        if case["outcome"] == "passed":
            passed += 1
        elif case["outcome"] == "skipped" and (named := REFUSALS.search(case["message"])):
            refused[named[0]] += 1
        else:
            faults.append(f"{case['name']}: {case['message']}")
    stored = len(list((DATA / suite).glob("*/model.onnx")))
    print(f"{suite}: {passed} of {stored} passed, {refused.total()} refused by name", flush=True)
    for name, count in sorted(refused.items()):
        print(f"    {count:3} {name}")
    if len(cases) != stored:
        faults.append(f"{suite}: {len(cases)} of {stored} cases were run")
    if passed < FEWEST_PASSES[suite]:
        faults.append(f"{suite}: at least {FEWEST_PASSES[suite]} cases must pass")
    return faults


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lockstep", type=Path, help="the command")
    parser.add_argument("work", type=Path, help="a folder for the cases and their reports")
    parser.add_argument("--jobs", type=int, default=1)
    args = parser.parse_args()
    faults = check_table(Path(__file__).parents[2] / "docs" / "operators.md")
    for suite in FEWEST_PASSES:
        faults += judge(suite, conform(args.lockstep, stage(suite, args.work), args.jobs))
    for fault in faults:
        print(f"FAIL  {fault}", file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
