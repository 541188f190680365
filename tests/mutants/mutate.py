"""Plants small faults in a copy of optimized/, one at a time, and counts those that are caught."""

import argparse
import json
import math
import sys
import time
from collections import Counter
from dataclasses import asdict, dataclass
from pathlib import Path

from edits import Edit, drawn, edits_of
from reach import Family, reaching, survey
from tree import HANG_SECONDS, LOCKSTEP, Tree

HARMLESS = Path(__file__).with_name("harmless.txt")
SUITE, TSAN, UNITS = CATCHERS = "the suite", "ThreadSanitizer", "the unit tests"
SURVIVED = "survived"
SLICES = (300, 3000)  # cases
ENGINE_TESTS = ("pool", "engine", "kernels", "exhaustion", "decoder")
THREAD_TESTS = ("pool",)
THREAD_FAMILIES = ("chain", "fusion", "reuse", "shapes")
TSAN_BUILD = ("BUILD=build/tsan", "CFLAGS=-O1 -g1 -fsanitize=thread")


@dataclass(frozen=True)
class Judge:
    tree: Tree
    families: list[Family]
    quick: bool

    def passes_cases(self, program: str, families: list[Family], most: float) -> bool:
        step = max(math.ceil(sum(family.cases for family in families) / most), 1)
        while math.gcd(step, 2 * 3 * 5) > 1:  # or it would keep step with the axes of a sweep
            step += 1
        filters = [] if families == self.families else [f"--filter={f.name}" for f in families]
        return not families or self.tree.conforms(program, f"--shard=1/{step}", *filters)

    def passes_tests(self, build: str, names: tuple[str, ...], *settings: str) -> bool:
        programs = [f"{build}/tests/test_{name}" for name in names]
        if not self.tree.makes(*settings, f"{build}/lockstep", *programs):
            sys.exit(f"The tests do not build; see {self.tree.log}")
        # test_engine has a thread of idle priority, which a busy machine keeps waiting.
        seconds = HANG_SECONDS * (1 if names == THREAD_TESTS else 10)
        return all(self.tree.passes(program, seconds=seconds) for program in programs)

    def passes_tsan(self) -> bool:
        families = [family for family in self.families if family.name in THREAD_FAMILIES]
        if not self.passes_tests("build/tsan", THREAD_TESTS, *TSAN_BUILD):
            return False
        return self.passes_cases("build/tsan/lockstep", families, SLICES[0])

    def outcome(self, families: list[Family], can_race: bool) -> str:
        """Goes from the cheapest check on, and names the first that fails."""
        if not self.passes_cases(LOCKSTEP, families, SLICES[0]):
            return SUITE
        if can_race and not self.passes_tests("build", THREAD_TESTS):
            return UNITS
        if can_race and not self.passes_tsan():
            return TSAN
        cases = sum(family.cases for family in families)
        if cases > SLICES[0] and not self.passes_cases(LOCKSTEP, families, SLICES[1]):
            return SUITE
        if not self.passes_tests("build", ENGINE_TESTS):
            return UNITS
        if self.quick or cases <= SLICES[1] or self.passes_cases(LOCKSTEP, families, math.inf):
            return SURVIVED
        return SUITE

    def outcome_of(self, edit: Edit) -> str:
        can_race = edit.kind == "synchronization" or edit.path.startswith("optimized/run/")
        return self.outcome(reaching(self.families, edit.path, edit.line), can_race)


def all_edits(tree: Tree, glob: str) -> list[Edit]:
    """Leaves out the wrappers of instruction sets that this processor cannot run."""
    version = tree.read(LOCKSTEP, "--version")
    absent = {"avx512", "avx2", "neon"} - set(version.replace(",", " ").split())
    return [
        edit
        for file in sorted((tree.folder / "optimized").glob(glob))
        if file.suffix in (".c", ".h") and file.stem not in absent
        for edit in edits_of(str(file.relative_to(tree.folder)), file.read_text())
    ]


def read_harmless() -> dict[str, str]:
    rows = (line.split(maxsplit=1) for line in HARMLESS.read_text().splitlines())
    return {row[0]: row[1] for row in rows if len(row) == 2 and not row[0].startswith("#")}


def read_catches(results: Path) -> dict[str, str]:
    mutants = json.loads(results.read_text())["mutants"] if results.exists() else []
    return {m["name"]: m["outcome"] for m in mutants if m["outcome"] in CATCHERS}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="a folder for the copy, the logs and the results")
    parser.add_argument("--count", type=int, default=100, help="how many that compile to try")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--files", default="**/*", help="a glob within optimized/")
    parser.add_argument("--only", nargs="+", metavar="NAME", help="just these, even if harmless")
    parser.add_argument("--quick", action="store_true", help="use only slices of the suite")
    parser.add_argument("--resume", action="store_true", help="keep the catches in results.json")
    parser.add_argument("--jobs", type=int, default=1)
    return parser.parse_args()


def try_edits(
    judge: Judge, original: bytes, edits: list[Edit], args: argparse.Namespace
) -> Counter[str]:
    file = args.work / "results.json"
    catches, harmless = read_catches(file) if args.resume else {}, read_harmless()
    rows = {e.name: {**asdict(e), "outcome": catches[e.name]} for e in edits if e.name in catches}
    counts: Counter[str] = Counter()
    for edit in (edit for edit in edits if not args.only or edit.name in args.only):
        if counts.total() == args.count:
            break
        if edit.name in catches and not args.only:
            counts[catches[edit.name]] += 1
            continue
        start = time.monotonic()
        with judge.tree.edited(edit):
            program = judge.tree.program()
            # A weaker memory order may change no instruction here, and still be a race.
            if not program or (program == original and edit.kind != "synchronization"):
                continue
            excused = edit.name in harmless and not args.only
            outcome = SURVIVED if excused else judge.outcome_of(edit)
        if outcome == SURVIVED and edit.name in harmless:
            outcome = "harmless"
        counts[outcome] += 1
        rows[edit.name] = {**asdict(edit), "outcome": outcome}
        judge.tree.log.replace(args.work / f"{edit.name}.log")
        report = {"report_version": 1, "seed": args.seed, "mutants": list(rows.values())}
        file.with_suffix(".new").write_text(json.dumps(report, indent=2))
        file.with_suffix(".new").replace(file)
        took = time.monotonic() - start
        print(f"{edit.name}  {outcome:15} {took:4.0f} s  {edit.path}:{edit.line} ({edit.kind})")
        print(f"    - {edit.before}\n    + {edit.after}", flush=True)
    return counts


def main() -> int:
    args = parse_arguments()
    tree = Tree(args.work.resolve(), args.jobs)
    print("Checking the copy before any edit", flush=True)
    if not (original := tree.program()):
        sys.exit(f"The unedited copy does not build; see {tree.log}")
    edits = drawn(all_edits(tree, args.files), args.seed)
    if unknown := set(args.only or []) - {edit.name for edit in edits}:
        sys.exit(f"There is no mutant named {', '.join(sorted(unknown))}")
    judge = Judge(tree, survey(tree, args.work / "reach"), args.quick)
    if judge.outcome(judge.families[:1], can_race=True) != SURVIVED:
        sys.exit(f"The unedited copy fails, so no catch would mean anything; see {tree.log}")

    counts = try_edits(judge, original, edits, args)
    print(f"{counts.total()} mutants: " + ", ".join(f"{n} {name}" for name, n in counts.items()))
    if counts[SURVIVED]:
        print(f"Give each survivor a case that catches it, or a reason in {HARMLESS}")
    return 1 if counts[SURVIVED] or not counts else 0


if __name__ == "__main__":
    sys.exit(main())
