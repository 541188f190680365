"""Writes the node cases of the installed ONNX, which ships only the Python that makes them."""

import argparse
import json
import shutil
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import numpy_helper
from onnx.backend.test.case import node


def serialized(value: Any, port: onnx.ValueInfoProto) -> bytes:
    """The contents of the file for one input or output."""
    converters = {
        "map_type": numpy_helper.from_dict,
        "sequence_type": numpy_helper.from_list,
        "optional_type": numpy_helper.from_optional,
    }
    if convert := converters.get(port.type.WhichOneof("value") or ""):
        value = convert(value, port.name)
    elif not isinstance(value, onnx.TensorProto):
        value = numpy_helper.from_array(np.asarray(value), port.name)
    return bytes(value.SerializeToString())


def write_case(case: Any, folder: Path) -> None:
    folder.mkdir(parents=True)
    onnx.save(case.model, folder / "model.onnx")
    (folder / "data.json").write_text(json.dumps({"rtol": case.rtol, "atol": case.atol}))
    graph = case.model.graph
    for number, (inputs, outputs) in enumerate(case.data_sets):
        data = folder / f"test_data_set_{number}"
        data.mkdir()
        sides = (("input", inputs, graph.input), ("output", outputs, graph.output))
        for side, values, ports in sides:
            for i, value in enumerate(values):
                (data / f"{side}_{i}.pb").write_bytes(serialized(value, ports[i]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="is replaced")
    folder = parser.parse_args().folder
    shutil.rmtree(folder, ignore_errors=True)
    # Many cases overflow or divide by zero on purpose.
    warnings.simplefilter("ignore", RuntimeWarning)
    for case in node.collect_testcases():
        write_case(case, folder / case.name)


if __name__ == "__main__":
    main()
