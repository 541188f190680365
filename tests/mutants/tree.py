"""A copy of the project with builds of its own, in which commands pass or fail."""

import contextlib
import os
import signal
import subprocess
from collections.abc import Iterator
from pathlib import Path

from edits import Edit

ROOT = Path(__file__).resolve().parents[2]
LOCKSTEP = "build/lockstep"
# Without debugging information, an edit that changes no code changes no byte.
ENVIRONMENT = {"MAKEFLAGS": "", "CFLAGS": "-O2 -Werror", "BUILD": "build", "LOCKSTEP": LOCKSTEP}
HANG_SECONDS = 20


def files_under(top: Path, leaving: Path) -> set[Path]:
    found: set[Path] = set()
    for path, inner, names in os.walk(top):
        folder = Path(path)
        inner[:] = [n for n in inner if folder / n not in (top / "build", top / ".git", leaving)]
        found.update((folder / name).relative_to(top) for name in names)
    return found


class Tree:
    def __init__(self, work: Path, jobs: int) -> None:
        """Writes only the files that differ, so that earlier builds stay good."""
        self.folder, self.log, self.jobs = work / "tree", work / "last.log", jobs
        self.files = files_under(ROOT, work.parent if work.parent != ROOT else work)
        for name in files_under(self.folder, work) - self.files:
            (self.folder / name).unlink()
        for name in self.files:
            target, content = self.folder / name, (ROOT / name).read_bytes()
            if not target.exists() or target.read_bytes() != content:
                target.parent.mkdir(parents=True, exist_ok=True)
                target.write_bytes(content)

    def read(self, *command: str | Path) -> str:
        return subprocess.check_output(command, cwd=self.folder, text=True)

    def passes(self, *command: str, seconds: int = 3600) -> bool:
        with self.log.open("w") as log:
            child = subprocess.Popen(
                command,
                cwd=self.folder,
                env={**os.environ, **ENVIRONMENT, "TSAN_OPTIONS": "halt_on_error=1"},
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        try:
            # A second at a time, so that being suspended does not look like a hang.
            for _ in range(seconds):
                with contextlib.suppress(subprocess.TimeoutExpired):
                    return child.wait(1) == 0
            with self.log.open("a") as log:
                print(f"{command[0]} gave no result in {seconds} s", file=log)
            return False
        finally:
            if child.poll() is None:
                os.killpg(child.pid, signal.SIGKILL)
                child.wait()

    def makes(self, *arguments: str) -> bool:
        return self.passes("make", "-s", f"-j{self.jobs}", *arguments)

    def conforms(self, program: str, *options: str) -> bool:
        limits = ["--fail-fast", f"--timeout={HANG_SECONDS}", f"--jobs={self.jobs}"]
        if self.passes(program, "conform", *limits, *options):
            return True
        # A selection whose cases are all left to the reference fails too, but catches nothing.
        return "\n0 passed, 0 failed, " in self.log.read_text(errors="replace")

    def program(self) -> bytes | None:
        return (self.folder / LOCKSTEP).read_bytes() if self.makes(LOCKSTEP) else None

    @contextlib.contextmanager
    def edited(self, edit: Edit) -> Iterator[None]:
        file = self.folder / edit.path
        source = file.read_text()
        file.write_text(edit.apply(source))
        try:
            yield
        finally:
            file.write_text(source)
