"""Lockstep's C API, from the shared library beside the command."""

import ctypes
import weakref
from collections.abc import Callable
from typing import Any

import numpy as np
from command import LockstepError, program

MAX_RANK = 12
# By lks_dtype.
DTYPES = {1: "float32", 2: "uint8", 3: "int8", 6: "int32", 7: "int64", 9: "bool", 10: "float16"}
CODES = {name: code for code, name in DTYPES.items()}


class Tensor(ctypes.Structure):
    _fields_ = (
        ("dtype", ctypes.c_int),
        ("rank", ctypes.c_int),
        ("dims", ctypes.c_int64 * MAX_RANK),
        ("data", ctypes.c_void_p),
        ("kind", ctypes.c_int),
        ("owner", ctypes.c_void_p),
    )


class EngineOptions(ctypes.Structure):
    _fields_ = (
        ("threads", ctypes.c_int),
        ("isa", ctypes.c_char_p),
        ("max_memory", ctypes.c_size_t),
        ("background", ctypes.c_bool),
        ("cpus", ctypes.c_void_p),
        ("cpu_count", ctypes.c_int),
    )


class Error(ctypes.Structure):
    _fields_ = (("status", ctypes.c_int), ("message", ctypes.c_char * 2048))


LIBRARY = ctypes.CDLL(str(max(program().parent.glob("liblockstep.so.*"))))
LIBRARY.lks_tensor_bytes.restype = ctypes.c_size_t


def call(name: str, *arguments: Any) -> None:
    error = Error()
    if getattr(LIBRARY, f"lks_{name}")(*arguments, ctypes.byref(error)):
        raise LockstepError(error.message.decode())


def array_of(tensor: Tensor) -> np.ndarray:
    size = LIBRARY.lks_tensor_bytes(ctypes.byref(tensor))
    memory = (ctypes.c_char * size).from_address(tensor.data)
    return np.ndarray(tensor.dims[: tensor.rank], DTYPES[tensor.dtype], memory)


def load(mode: str, path: str, values: list[np.ndarray], threads: int) -> Callable[[], list[Any]]:
    """`values` must outlive the result. Each run writes over the outputs of the one before."""
    model, engine = ctypes.c_void_p(), ctypes.c_void_p()
    call("model_load", path.encode(), ctypes.byref(model))
    if mode == "fast":
        call("model_set_math", model, 1)
    kind = "ref" if mode == "ref" else "engine"
    options = ctypes.c_size_t(0) if mode == "ref" else ctypes.byref(EngineOptions(threads))
    call(f"{kind}_create", model, options, ctypes.byref(engine))
    inputs = (Tensor * len(values))(
        *(Tensor(CODES[x.dtype.name], x.ndim, x.shape, x.ctypes.data) for x in values)
    )
    outputs = (Tensor * LIBRARY.lks_model_output_count(model))()

    arrays: list[Any] = []

    def run() -> list[Any]:
        call(f"{kind}_run", engine, inputs, outputs, None)
        arrays[:] = arrays or map(array_of, outputs)
        return arrays

    def free() -> None:
        for output in outputs:
            LIBRARY.lks_tensor_free(ctypes.byref(output))
        getattr(LIBRARY, f"lks_{kind}_free")(engine)
        LIBRARY.lks_model_free(model)

    weakref.finalize(run, free)
    return run
