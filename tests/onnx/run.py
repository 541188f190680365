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
from differing import DIFFERENCES, Difference
from schemas import REFUSED_OPERATORS, check_table

DATA = Path(onnx.__file__).parent / "backend" / "test" / "data"
FEWEST_PASSES = {"node": 1690, "pytorch-converted": 82, "pytorch-operator": 35, "simple": 15}
FEWEST_WRITTEN_PASSES = 2097
# The shipped cases meet the engine in many configurations, and most written ones repeat them.
WRITTEN_OPTIONS = ["--config", "threads=2,small-tasks"]
REFUSED_DOMAINS = ("ai.onnx.ml", "ai.onnx.preview.training")
# A case may be skipped only with a message that names one of these.
REFUSALS = re.compile(
    "|".join(
        [
            *(rf"\b{name}\b" for name in sorted(REFUSED_OPERATORS)),
            *(rf"{re.escape(domain)}[\w.]+" for domain in REFUSED_DOMAINS),
            "type string",
            r"type float6\w+",
            "Dropout in training mode",
        ]
    )
)
# These two store 1.9e-7 of float32 noise where the exact result is 0. The tolerance is the one that
# ONNX gives them in its own test/test_backend_reference.py.
TOLERANCES = {"test_dft_inverse": {"atol": 1e-6}, "test_dft_inverse_opset19": {"atol": 1e-6}}


def add_tolerances(folder: Path) -> None:
    """Gives cases the tolerances that ONNX keeps elsewhere."""
    for name, tolerance in TOLERANCES.items():
        if (folder / name).is_dir():
            (folder / name / "data.json").write_text(json.dumps(tolerance))
            print(f"{folder.name}: {name} is compared at ONNX's own atol of {tolerance['atol']}")


def stage(suite: str, folder: Path) -> Path:
    """Links a shipped suite's files into `folder`."""
    staged = folder / suite
    shutil.rmtree(staged, ignore_errors=True)
    shutil.copytree(DATA / suite, staged, copy_function=os.link)
    return staged


def conform(lockstep: Path, folder: Path, options: list[str]) -> list[dict[str, Any]]:
    add_tolerances(folder)
    report = folder.with_suffix(".json")
    report.unlink(missing_ok=True)
    command = [str(lockstep), "conform", str(folder), "--json", str(report), *options]
    result = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    cases: list[dict[str, Any]] = []
    if result.returncode in (0, 1):
        cases = json.loads(report.read_text())["cases"]
    if result.returncode != any(case["outcome"] == "failed" for case in cases):
        sys.exit(f"{result.stdout}{' '.join(command)} ended with status {result.returncode}")
    return cases


def judge(
    folder: Path, cases: list[dict[str, Any]], fewest: int, differences: list[Difference]
) -> list[str]:
    """Prints the suite's counts, and gives what is wrong with them."""
    suite = folder.name
    awaited = {name: difference for difference in differences for name in difference.cases}
    faults = []
    passed = 0
    refused: Counter[str] = Counter()
    differing: Counter[str] = Counter()
    for case in cases:
        if difference := awaited.pop(Path(case["name"]).name, None):
            if case["outcome"] == "failed" and difference.symptom in case["message"]:
                differing[difference.reason] += 1
            else:
                now = case.get("message") or case["outcome"]
                faults.append(f"{case['name']} no longer differs as differing.py says: {now}")
        elif case["outcome"] == "passed":
            passed += 1
        elif case["outcome"] == "skipped" and (named := REFUSALS.search(case["message"])):
            refused[named[0]] += 1
        else:
            faults.append(f"{case['name']}: {case['message']}")
    faults += [f"{suite}: differing.py names {name}, which is no case" for name in awaited]
    stored = len(list(folder.glob("*/model.onnx")))
    print(
        f"{suite} (ONNX {onnx.__version__}): {passed} of {stored} passed, "
        f"{differing.total()} differ, {refused.total()} refused by name"
    )
    for name, count in sorted(differing.items()):
        print(f"    {count:3} differ: {name}")
    for name, count in sorted(refused.items()):
        print(f"    {count:3} {name}", flush=True)
    if len(cases) != stored:
        faults.append(f"{suite}: {len(cases)} of {stored} cases were run")
    if passed < fewest:
        faults.append(f"{suite}: at least {fewest} cases must pass")
    return faults


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lockstep", type=Path, help="the command")
    parser.add_argument("work", type=Path, help="a folder for the cases and their reports")
    parser.add_argument("--written", action="store_true", help="write_cases.py has filled it")
    parser.add_argument("--jobs", default="1")
    args = parser.parse_args()
    options = ["--jobs", args.jobs]
    faults = check_table(Path(__file__).parents[2] / "docs" / "operators.md")
    if args.written:
        cases = conform(args.lockstep, args.work, options + WRITTEN_OPTIONS)
        faults += judge(args.work, cases, FEWEST_WRITTEN_PASSES, DIFFERENCES)
    else:
        for suite, fewest in FEWEST_PASSES.items():
            folder = stage(suite, args.work)
            faults += judge(folder, conform(args.lockstep, folder, options), fewest, [])
    for fault in faults:
        print(f"FAIL  {fault}", file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
