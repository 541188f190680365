"""Plants small faults in a copy of optimized/, one at a time, and counts those that are caught."""

import argparse
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from collections import Counter
from dataclasses import asdict
from pathlib import Path

from edits import Edit, drawn, edits_of

ROOT = Path(__file__).resolve().parents[2]
HARMLESS = Path(__file__).with_name("harmless.txt")
SURVIVED = "survived"
CONFORM = ["build/lockstep", "conform", "--fail-fast", "--timeout", "30"]
# From the cheapest on. A mutant is caught by the first that fails.
JUDGES = [
    ("the suite", [*CONFORM, "--shard", "1/31"]),
    ("the suite", CONFORM),
    ("ThreadSanitizer", ["make", "tsan", "SUITE_ONLY=1"]),
    ("the unit tests", ["make", "test"]),
]


class Copy:
    """A copy of the project, with builds of its own."""

    def __init__(self, work: Path, jobs: int, quick: bool) -> None:
        self.judges = JUDGES[:1] if quick else JUDGES
        self.folder, self.log, self.jobs = work / "tree", work / "last.log", jobs
        for entry in ROOT.iterdir():
            target = self.folder / entry.name
            if entry.name not in ("build", ".git") and entry not in [work, *work.parents]:
                self.folder.mkdir(parents=True, exist_ok=True)
                if entry.is_dir():
                    shutil.rmtree(target, ignore_errors=True)
                    shutil.copytree(entry, target, copy_function=shutil.copy)
                else:
                    shutil.copy(entry, target)

    def passes(self, command: list[str]) -> bool:
        # Without debugging information, an edit that changes no code changes no byte.
        environment = {**os.environ, "MAKEFLAGS": "", "CFLAGS": "-O2", "BUILD": "build"}
        jobs = [f"JOBS={self.jobs}"] if command[0] == "make" else ["--jobs", str(self.jobs)]
        with self.log.open("w") as log:
            child = subprocess.Popen(
                command + jobs,
                cwd=self.folder,
                env=environment,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        try:
            return child.wait() == 0
        except KeyboardInterrupt:
            os.killpg(child.pid, signal.SIGTERM)
            raise

    def build(self) -> bytes | None:
        built = self.passes(["make", "ready"])
        return (self.folder / "build/lockstep").read_bytes() if built else None

    def outcome(self) -> str:
        return next((name for name, command in self.judges if not self.passes(command)), SURVIVED)

    def outcome_of(self, edit: Edit, original: bytes) -> str | None:
        """None if the mutant does not compile, or is the same program."""
        file = self.folder / edit.path
        source = file.read_text()
        file.write_text(edit.apply(source))
        try:
            return None if self.build() in (None, original) else self.outcome()
        finally:
            file.write_text(source)


def all_edits(copy: Copy, glob: str) -> list[Edit]:
    """Leaves out the wrappers of instruction sets that this processor cannot run."""
    version = subprocess.check_output([copy.folder / "build/lockstep", "--version"], text=True)
    absent = {"avx512", "avx2", "neon"} - set(version.replace(",", " ").split())
    return [
        edit
        for file in sorted((copy.folder / "optimized").glob(glob))
        if file.suffix in (".c", ".h") and file.stem not in absent
        for edit in edits_of(str(file.relative_to(copy.folder)), file.read_text())
    ]


def read_harmless() -> dict[str, str]:
    rows = (line.split(maxsplit=1) for line in HARMLESS.read_text().splitlines())
    return {row[0]: row[1] for row in rows if len(row) == 2 and not row[0].startswith("#")}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="a folder for the copy, the logs and the results")
    parser.add_argument("--count", type=int, default=100, help="how many that compile to try")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--files", default="**/*", help="a glob within optimized/")
    parser.add_argument("--only", nargs="+", metavar="NAME", help="try just these mutants")
    parser.add_argument("--quick", action="store_true", help="use only a slice of the suite")
    parser.add_argument("--jobs", type=int, default=1)
    return parser.parse_args()


def main() -> int:
    args = parse_arguments()
    copy = Copy(args.work.resolve(), args.jobs, args.quick)
    print("Checking the copy before any edit", flush=True)
    original = copy.build()
    if not original or copy.outcome() != SURVIVED:
        sys.exit(f"The unedited copy fails, so no catch would mean anything; see {copy.log}")
    edits = drawn(all_edits(copy, args.files), args.seed)
    if unknown := set(args.only or []) - {edit.name for edit in edits}:
        sys.exit(f"There is no mutant named {', '.join(sorted(unknown))}")

    harmless = read_harmless()
    results: list[dict[str, object]] = []
    counts: Counter[str] = Counter()
    for edit in (edit for edit in edits if not args.only or edit.name in args.only):
        if len(results) == args.count:
            break
        start = time.monotonic()
        if not (outcome := copy.outcome_of(edit, original)):
            continue
        if outcome == SURVIVED and edit.name in harmless:
            outcome = "harmless"
        counts[outcome] += 1
        results.append({**asdict(edit), "outcome": outcome})
        copy.log.replace(args.work / f"{edit.name}.log")
        report = {"report_version": 1, "seed": args.seed, "mutants": results}
        (args.work / "results.json").write_text(json.dumps(report, indent=2))
        took = time.monotonic() - start
        print(f"{edit.name}  {outcome:15} {took:4.0f} s  {edit.path}:{edit.line} ({edit.kind})")
        print(f"    - {edit.before}\n    + {edit.after}", flush=True)

    print(f"{len(results)} mutants: " + ", ".join(f"{n} {name}" for name, n in counts.items()))
    if counts[SURVIVED]:
        print(f"Give each survivor a case that catches it, or a reason in {HARMLESS}")
    return 1 if counts[SURVIVED] or not results else 0


if __name__ == "__main__":
    sys.exit(main())
