"""What the adapters for PyTorch's own files share."""

import io
import zipfile
from typing import Any

from lockstep_adapter import Values, dtype_named, need

torch = need("torch")
pytree = need("torch.utils._pytree", "torch")


def archive_of(model: bytes | str) -> io.BytesIO:
    if isinstance(model, str) or not model.startswith(b"PK\3\4"):
        raise ValueError("it runs a whole .pt2 or .ptl file, and no ONNX or part of a model")
    return io.BytesIO(model)


def load_program(archive: io.BytesIO) -> Any:
    if not any(name.endswith("/archive_format") for name in zipfile.ZipFile(archive).namelist()):
        raise ValueError("it needs an exported program, from torch.export.save")
    archive.seek(0)
    return torch.export.load(archive)


def tensor_of(array: Any) -> Any:
    if array.dtype.name == "bfloat16":
        return torch.from_numpy(array.view("int16")).view(torch.bfloat16)
    return torch.from_numpy(array)


def array_of(result: Any) -> Any:
    if not isinstance(result, torch.Tensor):
        return need("numpy").asarray(result)
    if result.dtype == torch.bfloat16:
        return result.detach().view(torch.int16).numpy().view(dtype_named("bfloat16"))
    return result.detach().numpy()


def arguments_for(program: Any, inputs: Values) -> Any:
    """The positional and the named arguments, nested as the program takes them."""

    def value_of(argument: Any) -> Any:
        if argument.name not in inputs:
            return argument.value
        is_tensor = isinstance(argument, torch.export.graph_signature.TensorArgument)
        return tensor_of(inputs[argument.name]) if is_tensor else inputs[argument.name].item()

    specs = program.graph_signature.input_specs
    flat = [value_of(spec.arg) for spec in specs if spec.kind.name == "USER_INPUT"]
    return pytree.tree_unflatten(flat, program.call_spec.in_spec)


def outputs_of(results: Any, names: Values) -> Values:
    leaves = [array_of(leaf) for leaf in pytree.tree_leaves(results) if leaf is not None]
    return dict(zip(names, leaves, strict=True))
