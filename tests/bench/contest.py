"""One workload, on which the engines take turns, each time in a new process."""

import json
import math
import os
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import catalog
import converted
import numpy as np
import peers
from command import lockstep
from converted import PeerError
from workloads import Workload

MODES = {"precise": ("--math", "precise"), "fast": ("--math", "fast"), "ref": ("--engine", "ref")}
LEAST_RUNS, MOST_RUNS = 2, 200
TURN_SECONDS = 600
# How far outputs may lie from those of `precise`. A peer's limits catch a wrong conversion, and
# admit its own approximations: MNN's in transformers, and 8-bit products that saturate on AVX2.
OUR_DIFFERENCE, PEER_DIFFERENCE, QUANTIZED_DIFFERENCE = 1e-4, 5e-3, 0.2


@dataclass
class Outcome:
    """`reports` holds, by engine and thread count, what `lockstep bench` says in each round."""

    workload: str
    operations: int | None
    reports: dict[str, dict[int, list[Any]]] = field(default_factory=dict)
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
        self.runs: list[tuple[int, int]] = []  # each thread count, with its number of runs

    def convert(self, engines: list[str]) -> dict[str, Path]:
        """The model's file for each engine that can have one."""
        files = {}
        for name in engines:
            try:
                files[name] = converted.model_for(name, self.model, self.inputs, self.cache)
            except PeerError as error:
                self.outcome.refusals[name] = str(error)
        return files

    def run_once(self, mode: str, threads: int) -> tuple[dict[str, str], float]:
        options = ("--threads", threads, "--output", self.scratch / mode, *MODES[mode])
        report = lockstep("run", self.model, self.inputs, *options)
        return {o["name"]: o["file"] for o in report["outputs"]}, report["measurements"]["ms"]

    def check(self, name: str, difference: float) -> None:
        self.outcome.differences[name] = difference
        limit = OUR_DIFFERENCE if name in MODES else PEER_DIFFERENCE
        if not difference <= (QUANTIZED_DIFFERENCE if self.quantized else limit):
            raise PeerError(f"its outputs differ from those of precise by {difference:.1e}")

    def time_lockstep(self, mode: str) -> list[Any]:
        if mode == "fast" and mode not in self.outcome.differences:
            files = self.run_once(mode, self.runs[0][0])[0].values()
            self.check(mode, peers.difference([np.load(f) for f in files], self.expected))
        return [
            lockstep("bench", self.model, self.inputs, *MODES[mode], "--threads", t, "--runs", n)
            for t, n in self.runs
        ]

    def time_peer(self, peer: str, model: Path) -> list[Any]:
        request = {"peer": peer, "model": model, "inputs": self.inputs, "runs": self.runs}
        text = json.dumps({**request, "expected": self.expected}, default=str)
        answer = self.scratch / "answer.json"
        # NumPy's own threads would otherwise spin beside the peer's.
        environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
        converted.call(
            [sys.executable, peers.__file__, text, answer], TURN_SECONDS, env=environment
        )
        reports = json.loads(answer.read_text())
        for report in reports:
            self.check(peer, report["difference"])
        return reports

    def take_turn(self, name: str, model: Path) -> None:
        try:
            reports = self.time_lockstep(name) if name in MODES else self.time_peer(name, model)
        except PeerError as error:
            self.outcome.refusals[name] = str(error)
            self.outcome.reports.pop(name, None)
            return
        for (threads, _), report in zip(self.runs, reports, strict=True):
            report.pop("profile", None)
            self.outcome.reports.setdefault(name, {}).setdefault(threads, []).append(report)

    def play(self, engines: list[str], threads: list[int], rounds: int, turn_ms: float) -> Outcome:
        """All make the same number of runs. The most threads go first, which sizes MNN's pool."""
        files = self.convert(engines)
        most = max(threads)
        self.expected, ms = self.run_once("precise", most)
        self.runs = [
            (count, min(MOST_RUNS, max(LEAST_RUNS, math.ceil(turn_ms * count / (ms * most)))))
            for count in sorted(set(threads), reverse=True)
        ]
        for round_number in range(rounds):
            for name in list(files)[:: -1 if round_number % 2 else 1]:
                if name not in self.outcome.refusals:
                    self.take_turn(name, files[name])
        return self.outcome
