"""Times Lockstep beside other engines on the same files, and prints the ratios.

The engines take turns, round after round, each time in a new process. A ratio is the peer's time
over Lockstep's, so above 1 Lockstep is faster; it is the median of the rounds' ratios.
"""

import argparse
import json
import math
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any

import catalog
import peers
from command import LockstepError, lockstep
from workloads import WORKLOADS, Workload

MAX_RUNS = 200
THREAD_VARIABLES = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS")


@dataclass
class Contest:
    """One of Lockstep's engines and its peers, on one workload."""

    model: Path
    inputs: dict[str, Path]
    engine: str
    threads: int

    def time_lockstep(self, runs: int) -> Any:
        options = ("--engine", self.engine, "--threads", self.threads, "--runs", runs)
        return lockstep("bench", self.model, self.inputs, *options)

    def time_peer(self, peer: str, runs: int) -> Any:
        request = {"model": self.model, "inputs": self.inputs, "threads": self.threads}
        text = json.dumps({**request, "peer": peer, "runs": runs}, default=str)
        environment = os.environ | dict.fromkeys(THREAD_VARIABLES, str(self.threads))
        output = subprocess.check_output([sys.executable, peers.__file__, text], env=environment)
        return json.loads(output.splitlines()[-1])

    def play(self, rounds: int, turn_ms: float) -> dict[str, list[Any]]:
        """Each contestant's report for each round. All make the same number of runs."""
        rivals = [name for name, peer in peers.PEERS.items() if peer.rival == self.engine]
        runs = min(MAX_RUNS, math.ceil(turn_ms / self.time_lockstep(1)["median_ms"]))
        reports: dict[str, list[Any]] = {name: [] for name in ("lockstep", *rivals)}
        for round_number in range(rounds):
            for name in list(reports)[:: -1 if round_number % 2 else 1]:
                ours = name == "lockstep"
                reports[name].append(
                    self.time_lockstep(runs) if ours else self.time_peer(name, runs)
                )
        return reports


@dataclass
class Row:
    model: str
    size: str
    engine: str
    threads: int
    peer: str
    lockstep_ms: float
    peer_ms: float
    ratios: list[float]  # by round
    start_ratio: float  # from file to first result

    def __str__(self) -> str:
        return (
            f"{self.model:19}{self.size:10}{self.engine:10}{self.threads:7}  {self.peer:22}"
            f"{self.lockstep_ms:9.2f}{self.peer_ms:9.2f}{median(self.ratios):7.2f}"
            f"{min(self.ratios):7.2f} -{max(self.ratios):6.2f}{self.start_ratio:7.2f}"
        )


HEADING = (
    f"{'model':19}{'size':10}{'engine':10}threads  {'peer':22}"
    f"{'our ms':>9}{'peer ms':>9}{'ratio':>7}{'range':>15}{'start':>7}"
)


def start_ms(report: Any) -> float:
    return report["load_ms"] + report["first_ms"]


def rows_of(workload: Workload, contest: Contest, reports: dict[str, list[Any]]) -> Iterator[Row]:
    ours = reports.pop("lockstep")
    for peer, theirs in reports.items():
        rounds = list(zip(ours, theirs, strict=True))
        yield Row(
            *(workload.model, workload.size, contest.engine, contest.threads),
            peer=f"{peer} {theirs[0]['version']}",
            lockstep_ms=median(report["median_ms"] for report in ours),
            peer_ms=median(report["median_ms"] for report in theirs),
            ratios=[b["median_ms"] / a["median_ms"] for a, b in rounds],
            start_ratio=median(start_ms(b) / start_ms(a) for a, b in rounds),
        )


def measure(workload: Workload, arguments: argparse.Namespace) -> Iterator[Row]:
    model = catalog.model_path(arguments.folder, workload.model)
    entries = [("optimized", threads) for threads in arguments.threads]
    if workload.reference:
        entries.append(("ref", 1))
    with tempfile.TemporaryDirectory() as scratch:
        inputs = workload.write_inputs(arguments.folder, Path(scratch))
        for engine, threads in entries:
            if arguments.engine in (None, engine):
                contest = Contest(model, inputs, engine, threads)
                reports = contest.play(arguments.rounds, arguments.turn_ms)
                yield from rows_of(workload, contest, reports)


def print_means(rows: list[Row]) -> None:
    for peer, threads in dict.fromkeys((row.peer, row.threads) for row in rows):
        ratios = [median(row.ratios) for row in rows if (row.peer, row.threads) == (peer, threads)]
        print(
            f"Against {peer}, threads={threads}: geometric mean {geometric_mean(ratios):.2f} "
            f"over {len(ratios)}, lowest {min(ratios):.2f}"
        )


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is not at least 1")
    return int(text)


def thread_counts(text: str) -> list[int]:
    return [positive(count) for count in text.split(",")]


def choose_workloads(arguments: argparse.Namespace) -> list[Workload]:
    names = catalog.chosen(arguments)
    chosen = [w for w in WORKLOADS if w.model in names and arguments.size in (None, w.size)]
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


def main() -> int:
    parser = catalog.parser(__doc__)
    parser.add_argument("--size", help="only workloads of this size, such as 640x480")
    parser.add_argument("--engine", choices=("optimized", "ref"), help="only this one of ours")
    parser.add_argument("--threads", type=thread_counts, default=[1, 2], help="default 1,2")
    parser.add_argument("--rounds", type=positive, default=3, help="default 3")
    parser.add_argument("--turn-ms", type=positive, default=700, help="run time in each turn")
    parser.add_argument("--json", type=Path, help="also write the rows here")
    arguments = parser.parse_args()
    workloads = choose_workloads(arguments)

    rows, status = [], 0
    print(HEADING)
    for workload in workloads:
        try:
            for row in measure(workload, arguments):
                print(row, flush=True)
                rows.append(row)
        except (LockstepError, subprocess.CalledProcessError) as error:
            print(f"{workload.model} {workload.size}: {error}", file=sys.stderr)
            status = 1
    print_means(rows)
    if arguments.json:
        report = {"version": 1, "rows": [asdict(row) for row in rows]}
        arguments.json.write_text(json.dumps(report, indent=1) + "\n")
    return status


if __name__ == "__main__":
    sys.exit(main())
