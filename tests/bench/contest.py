"""One workload, on which the engines take turns in quick succession."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import catalog
import converted
from command import lockstep
from converted import PeerError
from peers import MODES
from player import Player
from workloads import Workload

TURN_MS = 50
# How far outputs may lie from those of `precise`. A peer's limits catch a wrong conversion, and
# admit its own approximations: MNN's in transformers, and 8-bit products that saturate on AVX2.
OUR_DIFFERENCE, PEER_DIFFERENCE, QUANTIZED_DIFFERENCE = 1e-4, 5e-3, 0.2


@dataclass
class Pace:
    """Rounds go on until there have been so many, and so much time has passed."""

    rounds: int
    seconds: float


@dataclass
class Outcome:
    """`reports` holds each engine's measurements, by thread count."""

    workload: str
    operations: int | None
    reports: dict[str, dict[int, Any]] = field(default_factory=dict)
    differences: dict[str, float] = field(default_factory=dict)
    refusals: dict[str, str] = field(default_factory=dict)


class Contest:
    def __init__(self, workload: Workload, folder: Path, scratch: Path) -> None:
        self.model = catalog.model_path(folder, workload.model)
        self.cache = folder / "converted" / f"{workload.model}-{workload.size}"
        self.scratch = scratch
        self.quantized = workload.model in catalog.QUANTIZED
        inputs = workload.write_inputs(folder, scratch)
        facts = converted.facts_of(self.model, inputs, self.cache)
        self.inputs = {name: inputs[name] for name in facts["inputs"]}
        self.outcome = Outcome(f"{workload.model} {workload.size}", facts["operations"])
        self.expected: dict[str, str] = {}

    @contextmanager
    def refusing(self, name: str) -> Iterator[None]:
        """An engine that fails is left out, with the reason."""
        try:
            yield
        except PeerError as error:
            self.outcome.refusals[name] = str(error)

    def convert(self, engines: list[str]) -> dict[str, Path]:
        """The model's file for each engine that can have one."""
        files = {}
        for name in engines:
            with self.refusing(name):
                files[name] = converted.model_for(name, self.model, self.inputs, self.cache)
        return files

    def enter(self, name: str, model: Path, threads: int, stack: ExitStack) -> tuple[Player, Any]:
        """Starts an engine, and gives its report if its outputs are those of `precise`."""
        player = Player(
            engine=name, model=model, inputs=self.inputs, expected=self.expected, threads=threads
        )
        stack.callback(player.close)
        report = player.reply()
        self.outcome.differences[name] = difference = report.pop("difference")
        limit = OUR_DIFFERENCE if name in MODES else PEER_DIFFERENCE
        if not difference <= (QUANTIZED_DIFFERENCE if self.quantized else limit):
            raise PeerError(f"its outputs differ from those of precise by {difference:.1e}")
        return player, report | {"turns_ms": []}

    def heat(self, files: dict[str, Path], threads: int, fewest: int, pace: Pace) -> None:
        """Ours also play on the `fewest` threads, so that the two counts meet the same noise."""
        entries = [(name, threads) for name in files]
        entries += [(name, fewest) for name in files if name in MODES and fewest < threads]
        players, reports = {}, {}
        with ExitStack() as stack:
            for name, count in entries:
                with self.refusing(name):
                    players[name, count], reports[name, count] = self.enter(
                        name, files[name], count, stack
                    )
            end, rounds = time.monotonic() + pace.seconds, 0
            while rounds < pace.rounds or time.monotonic() < end:
                for entry in list(players)[:: -1 if rounds % 2 else 1]:
                    with self.refusing(entry[0]):
                        if entry[0] not in self.outcome.refusals:
                            reports[entry]["turns_ms"].append(players[entry].take_turn(TURN_MS))
                rounds += 1
        for name in files:
            if name in self.outcome.refusals:
                self.outcome.reports.pop(name, None)
                continue
            report = self.outcome.reports.setdefault(name, {})[threads] = reports[name, threads]
            if name in MODES:
                report["fewest_threads_ms"] = reports[name, fewest]["turns_ms"]

    def play(self, engines: list[str], threads: list[int], pace: Pace) -> Outcome:
        files = self.convert(engines)
        report = lockstep("run", self.model, self.inputs, "--output", self.scratch / "expected")
        self.expected = {output["name"]: output["file"] for output in report["outputs"]}
        for count in threads:
            self.heat(files, count, min(threads), pace)
        return self.outcome
