"""ExecuTorch with its XNNPACK backend, to which a .pt2 is lowered once for each set of shapes."""

import functools
import importlib.metadata
from typing import Any

from lockstep_adapter import Run, Values, need, serve
from lockstep_pytorch import archive_of, arguments_for, load_program, outputs_of

torch = need("torch")
runtime = need("executorch.extension.pybindings.portable_lib", "executorch")
exir = need("executorch.exir", "executorch")
xnnpack = need("executorch.backends.xnnpack.partition.xnnpack_partitioner", "executorch")

Forms = tuple[tuple[str, tuple[int, ...], Any], ...]


@functools.lru_cache(maxsize=1)
def program_of(model: bytes | str) -> Any:
    return load_program(archive_of(model))


@functools.lru_cache(maxsize=8)
def lowered(model: bytes | str, forms: Forms) -> bytes:
    """ExecuTorch plans its memory ahead, and an exported program's sizes may have no bound."""
    program = program_of(model)
    samples = {name: need("numpy").zeros(shape, dtype) for name, shape, dtype in forms}
    fixed = torch.export.export(program.module(), *arguments_for(program, samples))
    edge = exir.to_edge_transform_and_lower(fixed, partitioner=[xnnpack.XnnpackPartitioner()])
    return edge.to_executorch().buffer


@functools.lru_cache(maxsize=1)
def module_of(lowered_program: bytes, threads: int) -> Any:
    """Only the latest one is kept, since a module holds on to the process's one thread pool."""
    runtime._unsafe_reset_threadpool(threads)
    return runtime._load_for_executorch_from_buffer(lowered_program)


def load(model: bytes | str, threads: int) -> Run:
    program = program_of(model)

    def run(inputs: Values, buffers: Values) -> Values:
        forms = tuple((name, x.shape, x.dtype) for name, x in inputs.items())
        flat = torch.utils._pytree.tree_leaves(arguments_for(program, inputs))
        return outputs_of(module_of(lowered(model, forms), threads).forward(flat), buffers)

    return run


serve(f"ExecuTorch {importlib.metadata.version('executorch')}, XNNPACK", load, reads_pytorch=True)
