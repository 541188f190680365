"""Times Lockstep beside other engines on the same models. docs/benchmarks.md has the method."""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import asdict
from itertools import zip_longest
from pathlib import Path
from typing import Any

import catalog
import chart
import peers
import tables
from command import LockstepError, lockstep, program
from contest import Contest, Outcome, Pace
from peers import MODES
from workloads import WORKLOADS, Workload


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is not at least 1")
    return int(text)


def thread_counts(text: str) -> list[int]:
    return sorted({positive(count) for count in text.split(",")})


def some_of(known: Iterable[str]) -> Callable[[str], list[str]]:
    def names(text: str) -> list[str]:
        chosen = list(dict.fromkeys(filter(None, text.split(","))))
        if not set(chosen) <= set(known):
            raise argparse.ArgumentTypeError(f"choose among {','.join(known)}")
        return chosen

    return names


def parse_arguments() -> argparse.Namespace:
    parser = catalog.parser(__doc__)
    add = parser.add_argument
    add("--size", help="only workloads of these sizes, such as 640x480,224x224")
    add("--modes", type=some_of(MODES), default="precise,fast", help="default %(default)s; or ref")
    usual = "onnxruntime,openvino,ncnn,mnn"
    add("--peers", type=some_of(peers.PEERS), default=usual, help="default %(default)s")
    add("--threads", type=thread_counts, default="1,2", help="default %(default)s")
    add("--rounds", type=positive, default=3, help="at least; default %(default)s")
    add("--seconds", type=positive, default=6, help="of rounds, at least; default %(default)s")
    add("--convert-only", action="store_true", help="fill the cache of converted models, and stop")
    add("--output", type=Path, default="build/bench", help="the folder for the results")
    return parser.parse_args()


def choose_workloads(arguments: argparse.Namespace) -> list[Workload]:
    names = catalog.chosen(arguments)
    chosen = [
        w
        for w in WORKLOADS
        if w.model in names and (not arguments.size or w.size in arguments.size.split(","))
    ]
    if not chosen:
        sys.exit(
            "No such workload. They are: " + ", ".join(f"{w.model} {w.size}" for w in WORKLOADS)
        )
    missing = [
        w.model for w in chosen if not catalog.model_path(arguments.folder, w.model).exists()
    ]
    if missing:
        export = Path(catalog.__file__).with_name("export.py")
        subprocess.run([sys.executable, export, arguments.folder, *missing], check=True)
    return chosen


def engines_for(workload: Workload, arguments: argparse.Namespace) -> list[str]:
    """In the order of their turns, in which ours and the peers alternate."""
    rivals = list(arguments.peers)
    if workload.model.endswith(".qdq") and "onnxruntime" in rivals and "precise" in arguments.modes:
        rivals.append(peers.UNFUSED)
    return [name for pair in zip_longest(arguments.modes, rivals) for name in pair if name]


def measure_machine(threads: list[int]) -> dict[int, Any]:
    isa = lockstep("bench", Path("espcn"), {}, "--size", "8x8", "--runs", 1)["isa"]
    probe = program().parent / "tests" / f"machine.{isa}"
    return {
        count: {"isa": isa, **json.loads(subprocess.check_output([probe, str(count)]))}
        for count in threads
    }


def write_results(outcomes: list[Outcome], machine: dict[int, Any], folder: Path) -> str:
    names = dict.fromkeys(name for o in outcomes for name in o.reports if name in peers.PEERS)
    versions = {name: peers.version(name) for name in names}
    report = {"version": 3, "machine": machine, "peers": versions}
    text = tables.markdown(outcomes, machine)
    text += "".join(f"\n{name} {version}." for name, version in versions.items()) + "\n"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "bench.md").write_text(text)
    (folder / "bench.svg").write_text(chart.svg(outcomes, max(machine)))
    (folder / "bench.json").write_text(
        json.dumps({**report, "workloads": [asdict(outcome) for outcome in outcomes]}) + "\n"
    )
    return text


def show_progress(outcome: Outcome, threads: list[int]) -> None:
    for count in threads:
        times = tables.figures(outcome, tables.TIME, count)
        line = ", ".join(f"{name} {tables.number(ms)}" for name, ms in times.items())
        print(f"{outcome.workload}, threads {count}, ms: {line}", file=sys.stderr, flush=True)


def main() -> int:
    arguments = parse_arguments()
    workloads = choose_workloads(arguments)
    machine = {} if arguments.convert_only else measure_machine(arguments.threads)
    outcomes, status, text = [], 0, ""
    for workload in workloads:
        with tempfile.TemporaryDirectory() as scratch:
            contest = Contest(workload, arguments.folder, Path(scratch))
            engines = engines_for(workload, arguments)
            if arguments.convert_only:
                print(f"{contest.outcome.workload}: {', '.join(contest.convert(engines))}")
                continue
            try:
                outcome = contest.play(
                    engines, arguments.threads, Pace(arguments.rounds, arguments.seconds)
                )
            except LockstepError as error:
                print(f"{contest.outcome.workload}: {error}", file=sys.stderr)
                status = 1
                continue
        status |= any(name in MODES for name in outcome.refusals)
        show_progress(outcome, arguments.threads)
        outcomes.append(outcome)
        # After each workload, so that an interrupted run leaves what it had.
        text = write_results(outcomes, machine, arguments.output)
    print(text, end="")
    return status


if __name__ == "__main__":
    sys.exit(main())
