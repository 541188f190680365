"""The protocol of `--engine exec:COMMAND`, for adapters in Python. See docs/engines.md."""

import importlib
import os
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, BinaryIO, NoReturn

VERSION = 1

# A value is a NumPy array, a list of them for a sequence, or None for an empty optional.
Values = dict[str, Any]
# Takes the inputs, and for each output a poisoned array to fill or None. Gives outputs by name.
Run = Callable[[Values, Values], Values]
# Takes a model, as bytes or as a path if it has external data, and a thread count.
Load = Callable[[bytes | str, int], Run]

# The replies keep standard output to themselves, whatever the engine's libraries print.
replies = os.fdopen(os.dup(1), "wb")
os.dup2(2, 1)


def reply(text: str) -> None:
    replies.write(f"@lockstep {' '.join(text.split())}\n".encode(errors="replace"))


def refuse_to_start(reason: str) -> NoReturn:
    sys.stdin.buffer.readline()
    reply(f"refused {reason}")
    replies.flush()
    sys.exit(1)


def need(module: str, package: str | None = None) -> Any:
    """Imports a module, or tells Lockstep how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        refuse_to_start(
            f"{error}. Install it with `{sys.executable} -m pip install {package or module}`, "
            "or set LOCKSTEP_PYTHON to a Python that has it."
        )


def dtype_named(name: str) -> Any:
    """The NumPy type for one of Lockstep's. Those that NumPy lacks come from ml_dtypes."""
    numpy = need("numpy")
    if name in numpy.sctypeDict and name != "bfloat16":
        return numpy.dtype(name)
    spelled = name.replace("e2m1", "e2m1fn").replace("e8m0", "e8m0fnu")
    if spelled.startswith("float"):
        spelled = spelled.replace("e", "_e", 1)
    return numpy.dtype(getattr(importlib.import_module("ml_dtypes"), spelled))


def name_of(dtype: Any) -> str:
    return dtype.name.replace("_", "").replace("e2m1fn", "e2m1").replace("e8m0fnu", "e8m0")


def read_value(requests: BinaryIO, poison: int | None) -> Callable[[], Any]:
    """Reads a value, or with a poison only its form. Making it may fail, so that comes later."""
    numpy = need("numpy")
    kind, *form = requests.readline().decode().split()
    if kind == "none" or (poison is not None and poison < 0):
        return lambda: None
    name, shape = form[0], [int(length) for length in form[1:]]
    if kind == "sequence":
        items = [read_value(requests, None) for _ in range(shape[0])]
        return lambda: [item() for item in items]
    width = next((int(bits) // 8 for bits in ("16", "32", "64") if name.endswith(bits)), 1)
    data = numpy.full(width * int(numpy.prod(shape)), poison or 0, numpy.uint8)
    if poison is None:
        requests.readinto(data)  # type: ignore[attr-defined]
    if name in ("int4", "int2"):
        return lambda: data.view("int8").astype(dtype_named(name)).reshape(shape)
    return lambda: data.view(dtype_named(name)).reshape(shape)


def encode_value(value: Any) -> list[Any]:
    if value is None:
        return [b"none\n"]
    if isinstance(value, list):
        name = name_of(value[0].dtype) if value else "float32"
        items = [part for item in value for part in encode_value(item)]
        return [f"sequence {name} {len(value)}\n".encode(), *items]
    array = need("numpy").asarray(value)
    name = name_of(array.dtype)
    head = " ".join(["tensor", name, *map(str, array.shape)])
    return [
        f"{head}\n".encode(),
        (array.astype("int8") if name in ("int4", "int2") else array).tobytes(),
    ]


def answer_load(requests: BinaryIO, load: Load, threads: int, count: int) -> Run:
    files = []
    for _ in range(count):
        size, name = requests.readline().decode().rstrip("\n").split(" ", 1)
        files.append((name, requests.read(int(size))))
    if count == 1:
        return timed(lambda: load(files[0][1], threads))
    with tempfile.TemporaryDirectory() as folder:
        for name, content in files:
            if ".." in Path(name).parts or Path(name).is_absolute():
                raise ValueError(f"{name} lies outside the model's folder")
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_bytes(content)
        return timed(lambda: load(str(Path(folder, files[0][0])), threads))


def timed(work: Callable[[], Run]) -> Run:
    start = time.perf_counter()
    run = work()
    reply(f"ok {1e3 * (time.perf_counter() - start)}")
    return run


def answer_run(requests: BinaryIO, run: Run, poison: int, counts: list[int]) -> None:
    inputs, outputs = (
        [(requests.readline().decode()[:-1], read_value(requests, fill)) for _ in range(count)]
        for count, fill in zip(counts, (None, poison), strict=True)
    )
    feeds, buffers = ({name: make() for name, make in values} for values in (inputs, outputs))
    start = time.perf_counter()
    results = run(feeds, buffers)
    ms = 1e3 * (time.perf_counter() - start)
    parts = [part for name, _ in outputs for part in encode_value(results[name])]
    reply(f"ok {ms}")
    replies.writelines([*parts, b"end\n"])


def serve(
    description: str, load: Load, arithmetic: str = "plain", reads_pytorch: bool = False
) -> None:
    """Answers Lockstep until it is done. An exception from the engine is a refusal."""
    need("numpy")
    requests = sys.stdin.buffer
    models: dict[int, Run] = {}
    while line := requests.readline():
        verb, *words = line.decode().split()
        numbers = [int(word) for word in words]
        try:
            if verb == "hello":
                reply(f"ok {VERSION} {'pytorch ' * reads_pytorch}{arithmetic} {description}")
            elif verb == "load":
                models[numbers[0]] = answer_load(requests, load, numbers[1], numbers[2])
            elif verb == "run":
                answer_run(requests, models[numbers[0]], numbers[1], numbers[2:])
            elif verb == "free":
                del models[numbers[0]]
                reply("ok")
            else:
                unit = 1 if sys.platform == "darwin" else 1024
                peak = unit * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
                reply(f"ok {1e3 * time.process_time()} {peak}")
        except Exception as error:
            reply(f"refused {str(error) or type(error).__name__}")
        replies.flush()
