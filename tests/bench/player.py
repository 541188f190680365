"""One engine in a process of its own, which runs when told to and is stopped in between."""

import importlib
import json
import os
import select
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import peers
from converted import PeerError

# A shorter run follows one that is not timed, which fills the caches and wakes the threads.
COLD_MS = 100
HUNG_SECONDS = 600


def status_bytes(field: str) -> int:
    return 1024 * int(Path("/proc/self/status").read_text().split(field)[1].split()[0])


def difference(values: list[Any], expected: dict[str, str]) -> float:
    """The worst output's RMS distance from the expected one, as a fraction of that one's RMS."""
    distances = []
    for value, path in zip(values, expected.values(), strict=True):
        ours = np.load(path).ravel()
        distances.append(np.linalg.norm(np.array(value).ravel() - ours) / np.linalg.norm(ours))
    return float(np.max(distances))


def serve(
    engine: str, model: str, inputs: dict[str, str], expected: dict[str, str], threads: int
) -> None:
    """Reports its start. Then, for each length of a turn that it reads, gives a run's time."""
    # The replies keep standard output to themselves.
    replies = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)
    # Importing OpenVINO's model converter would report usage over the network.
    sys.modules["openvino.tools.ovc"] = None  # type: ignore[assignment]
    importlib.import_module(peers.ENGINES[engine].package)
    before = status_bytes("VmRSS:")
    values = {name: np.load(path) for name, path in inputs.items()}
    task = peers.Task(model, values, list(expected), threads)
    run, load_ms = peers.timed(lambda: peers.ENGINES[engine].open(task))
    first_ms = peers.timed(run)[1]
    outputs, ms = peers.timed(run)
    report = {"load_ms": load_ms, "first_ms": first_ms, "memory": status_bytes("VmHWM:") - before}
    print(json.dumps(report | {"difference": difference(outputs, expected)}), file=replies)
    for line in sys.stdin:
        if ms < COLD_MS:
            run()
        print(peers.take_turn(run, ms, float(line)), file=replies)


class Player:
    """Raises PeerError once its process has ended or hangs."""

    def __init__(self, **request: Any) -> None:
        self.log = tempfile.TemporaryFile("w+")  # noqa: SIM115 - it lasts as the process does
        self.process = subprocess.Popen(
            [sys.executable, __file__, json.dumps(request, default=str)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self.log,
            bufsize=0,
            # NumPy's own threads would otherwise spin beside the engine's.
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        )

    def reply(self) -> Any:
        assert self.process.stdout
        if not select.select([self.process.stdout], [], [], HUNG_SECONDS)[0]:
            raise PeerError(f"no answer in {HUNG_SECONDS} s")
        line = self.process.stdout.readline()
        if not line:
            status = self.process.wait()
            self.log.seek(0)
            last = self.log.read().strip().rpartition("\n")[2]
            raise PeerError(f"status {status}: {last[:160]}")
        # Some engines' threads spin after a run, which would slow the next engine.
        self.process.send_signal(signal.SIGSTOP)
        return json.loads(line)

    def take_turn(self, ms: float) -> float:
        assert self.process.stdin
        self.process.stdin.write(f"{ms}\n".encode())
        self.process.send_signal(signal.SIGCONT)
        return float(self.reply())

    def close(self) -> None:
        self.process.kill()
        self.process.communicate()
        self.log.close()


if __name__ == "__main__":
    serve(**json.loads(sys.argv[1]))
