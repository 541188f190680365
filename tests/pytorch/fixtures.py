"""Writes the files that tests/test_pytorch.c reads, and the fuzzers' seeds. See docs/pytorch.md.

NAME.npz holds inputs "RUN.x" and PyTorch's outputs "RUN.INDEX" for each NAME.*.pt2 and NAME.*.ptl.
"""

import io
import json
import warnings
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest import mock

import cases
import language
import numpy as np
import packed
import rarities
import torch
from torch import Tensor, nn

FOLDER = Path(__file__).with_name("fixtures")
CORPUS = Path(__file__).parents[2] / "fuzz" / "corpus"
Members = dict[str, bytes]


def members_of(save: Callable[[io.BytesIO], Any]) -> Members:
    """Leaves out the debugging records, which name the folders of whoever saved the file."""
    buffer = io.BytesIO()
    save(buffer)
    archive = zipfile.ZipFile(buffer)
    members = {name.partition("/")[2]: archive.read(name) for name in archive.namelist()}
    unread = ("code/", ".data/", "data/sample_inputs/")
    return {name: content for name, content in members.items() if not name.startswith(unread)}


def without_metadata(item: Any) -> Any:
    if isinstance(item, dict):
        return {k: without_metadata(v) for k, v in item.items() if k != "metadata"}
    return [without_metadata(v) for v in item] if isinstance(item, list) else item


def exported(module: nn.Module, x: Tensor, axes: Any = None, core: bool = False) -> Members:
    program = torch.export.export(module, (x.clone(),), dynamic_shapes=(axes,))
    program = program.run_decompositions() if core else program
    members = members_of(lambda buffer: torch.export.save(program, buffer))
    document = without_metadata(json.loads(members["models/model.json"]))
    graph = document["graph_module"]["graph"]
    graph["tensor_values"] = {
        name: graph["tensor_values"][name] for name in program.graph_signature.user_inputs
    }
    graph["sym_int_values"] = {}
    del document["graph_module"]["module_call_graph"][1:]
    return members | {"models/model.json": json.dumps(document, separators=(",", ":")).encode()}


def lite(module: torch.jit.ScriptModule) -> Members:
    return members_of(lambda buffer: buffer.write(module._save_to_buffer_for_lite_interpreter()))


def write(name: str, members: Members) -> None:
    """Weights stay unpacked, as PyTorch leaves them."""
    with zipfile.ZipFile(FOLDER / name, "w") as archive:
        for member, content in members.items():
            packed = member.endswith((".json", ".pkl", ".npy"))
            method = zipfile.ZIP_DEFLATED if packed else zipfile.ZIP_STORED
            archive.writestr(zipfile.ZipInfo(f"archive/{member}"), content, method)


def as_zip64(name: str, copy: str) -> None:
    """Every offset and size goes where those of a file of over 4 GB do."""
    archive = zipfile.ZipFile(FOLDER / name)
    members = {member.partition("/")[2]: archive.read(member) for member in archive.namelist()}
    with mock.patch("zipfile.ZIP64_LIMIT", 0):
        write(copy, members)


def seed(name: str, form: str, members: Members) -> None:
    """In the flat form of fuzz/targets/pytorch.c."""
    (CORPUS / form).mkdir(exist_ok=True)
    parts = (b"\n#member %s\n%s" % (member.encode(), data) for member, data in members.items())
    (CORPUS / form / name).write_bytes(b"".join(parts))


def expect(name: str, module: nn.Module, inputs: list[Tensor]) -> None:
    arrays: Members = {}
    for run, x in enumerate(inputs):
        results = module(x.clone())
        outputs = results.values() if isinstance(results, dict) else results
        for key, tensor in [("x", x), *enumerate(outputs)]:
            buffer = io.BytesIO()
            np.save(buffer, tensor.contiguous().numpy())
            arrays[f"{run}.{key}.npy"] = buffer.getvalue()
    write(f"{name}.npz", arrays)


def family(name: str, module: nn.Module, inputs: list[Tensor], axes: list[int]) -> None:
    expect(name, module.eval(), inputs)
    dynamic = dict.fromkeys(axes, torch.export.Dim.AUTO)
    write(f"{name}.exported.pt2", exported(module, inputs[0], dynamic))
    write(f"{name}.core.pt2", exported(module, inputs[0], core=True))
    write(f"{name}.scripted.ptl", lite(torch.jit.script(module)))
    write(f"{name}.traced.ptl", lite(torch.jit.trace(module, inputs[0], strict=False)))


def refusals(x: Tensor) -> None:
    for name, module in (
        ("missing", cases.Missing()),
        ("writes_input", cases.WritesInput()),
        ("writes_buffer", cases.WritesBuffer()),
        ("writes_perhaps", cases.WritesPerhaps()),
        ("training", nn.Dropout().train()),
    ):
        write(f"{name}.pt2", exported(module, x))
        write(f"{name}.ptl", lite(torch.jit.script(module)))
    write("writes_einsum.pt2", exported(rarities.WritesThroughEinsum(), x))
    write("antialias.pt2", exported(rarities.AlignedAntialias(), x))
    small = cases.Small().eval()
    write("state_dict.pt", members_of(lambda buffer: torch.save(small.state_dict(), buffer)))
    write(
        "torchscript.pt", members_of(lambda buffer: torch.jit.save(torch.jit.script(small), buffer))
    )


def main() -> None:
    warnings.simplefilter("ignore")
    torch.manual_seed(1)
    torch.set_grad_enabled(False)
    FOLDER.mkdir(exist_ok=True)
    small = [torch.randn(2, 2, 4, 5), torch.randn(3, 2, 3, 6)]
    large = [torch.randn(2, 2, 8, 9), torch.randn(2, 2, 7, 10)]
    tokens = [torch.tensor([[1, 0, 2], [4, 3, 1]]), torch.tensor([[2, 4, 0], [1, 1, 3], [0, 2, 4]])]
    family("arithmetic", cases.Arithmetic(), small, [0, 2, 3])
    family("views", cases.Views(), small, [0, 2, 3])
    family("writes", cases.Writes(), small, [0, 2, 3])
    family("windows", cases.Windows(), large, [2, 3])
    family("statistics", cases.Statistics(), small, [0, 2, 3])
    family("sequences", cases.Sequences(), tokens, [0])

    scripted, network = cases.Scripted().eval(), cases.Small().eval()
    expect("control", scripted, small)
    write("control.scripted.ptl", lite(torch.jit.script(scripted)))
    expect("choices", cases.Choices(), small)
    write("choices.scripted.ptl", lite(torch.jit.script(cases.Choices())))
    half = torch.export.Dim("half", min=2, max=50)
    write("even.pt2", exported(network, small[0], {2: 2 * half}))
    as_zip64("control.scripted.ptl", "control.zip64.ptl")
    refusals(small[0])
    seed("good-small", "pt2", exported(network, small[0], {2: 2 * half}))
    seed("good-small", "ptl", lite(torch.jit.script(network)))
    torch.manual_seed(2)
    family("composites", cases.Composites(), small, [0, 2, 3])
    torch.manual_seed(3)
    plain = packed.Plain()
    expect("packed", plain, small)
    write("packed.scripted.ptl", lite(torch.jit.script(packed.Packed(plain))))
    torch.manual_seed(4)
    talkative = torch.jit.script(language.Language())
    expect("language", talkative, small)
    write("language.scripted.ptl", lite(talkative))
    family("rarities", rarities.Rarities(), small, [0, 2, 3])
    for name, module in ("selections", rarities.Selections()), ("reals", rarities.Reals()):
        expect(name, module, small)
        write(f"{name}.scripted.ptl", lite(torch.jit.script(module)))
    write("selections.exported.pt2", exported(rarities.Selections(), small[0]))
    expect("blocks", rarities.Blocks(), small)
    with torch.enable_grad():
        write(
            "blocks.exported.pt2", exported(rarities.Blocks(), small[0], {2: torch.export.Dim.AUTO})
        )


if __name__ == "__main__":
    main()
