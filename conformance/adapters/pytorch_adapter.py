"""PyTorch: an exported program, or the lite interpreter on a .ptl file."""

import io
import zipfile
from collections.abc import Callable
from typing import Any

from lockstep_adapter import Run, Values, need, serve
from lockstep_pytorch import archive_of, arguments_for, load_program, outputs_of, tensor_of

torch = need("torch")


def lite_module(model: io.BytesIO) -> Callable[[Values], Any]:
    module = need("torch.jit.mobile", "torch")._load_for_lite_interpreter(model)
    return lambda inputs: module(*(tensor_of(x) if x.ndim else x.item() for x in inputs.values()))


def exported_module(model: io.BytesIO) -> Callable[[Values], Any]:
    program = load_program(model)
    module = program.module()

    def call(inputs: Values) -> Any:
        positional, named = arguments_for(program, inputs)
        return module(*positional, **named)

    return call


def load(model: bytes | str, threads: int) -> Run:
    archive = archive_of(model)
    is_lite = any(name.endswith("/bytecode.pkl") for name in zipfile.ZipFile(archive).namelist())
    archive.seek(0)
    call = lite_module(archive) if is_lite else exported_module(archive)

    def run(inputs: Values, buffers: Values) -> Values:
        torch.set_num_threads(threads)
        with torch.inference_mode():
            return outputs_of(call(inputs), buffers)

    return run


serve(f"PyTorch {torch.__version__}", load, reads_pytorch=True)
