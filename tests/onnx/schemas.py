"""Holds the support table in docs/operators.md to ONNX's own operator definitions."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from onnx import defs

OPSETS = range(7, defs.onnx_opset_version() + 1)
REFUSED_OPERATORS = {
    *("RegexFullMatch", "StringConcat", "StringNormalizer", "StringSplit", "TfIdfVectorizer"),
    *("Bernoulli", "Multinomial", "RandomNormal", "RandomNormalLike"),
    *("RandomUniform", "RandomUniformLike", "ImageDecoder"),
    *("Pack", "Unpack", "DequantizePacked"),
}
REFUSED_TYPES = {"string", "complex64", "complex128", "float6e2m3", "float6e3m2"}
# The reader turns a sparse_value into a value, so no row lists it.
UNLISTED_ATTRIBUTES = {"value_string", "value_strings", "sparse_value"}


@dataclass
class Row:
    inputs: list[set[str]]
    attributes: set[str]


def read_rows(page: Path) -> dict[tuple[str, int], Row]:
    """The row for each operator and opset."""
    tables = page.read_text().partition("| Set | Types |\n|---|---|\n")[2]
    lines = [[cell.strip() for cell in line.split("|")[1:-1]] for line in tables.splitlines()]
    sets = {cells[0]: cells[1].split() for cells in lines if len(cells) == 2}

    def expand(words: list[str]) -> set[str]:
        return {name for word in words for name in (expand(sets[word]) if word in sets else [word])}

    rows = {}
    for name, opsets, inputs, attributes in [cells for cells in lines if len(cells) == 4][2:]:
        row = Row([], set(re.findall(r"\w+", attributes)))
        for words in [text.split()[1:] for text in inputs.split(",") if text]:
            row.inputs.append(row.inputs[0] if "same" in words else expand(words))
        first, _, last = opsets.partition("-")
        for opset in range(int(first), int(last or first) + 1):
            rows[name, opset] = row
    return rows


def element_types(parameter: defs.OpSchema.FormalParameter) -> set[str]:
    names = {re.findall(r"\w+", text)[-1] for text in parameter.types}
    return {{"float": "float32", "double": "float64"}.get(name, name) for name in names}


def omissions(schema: defs.OpSchema, row: Row | None) -> Iterator[str]:
    if row is None:
        yield "no row"
        return
    for name in sorted(set(schema.attributes) - row.attributes - UNLISTED_ATTRIBUTES):
        yield f"no attribute {name}"
    for parameter in schema.inputs[len(row.inputs) :]:
        yield f"no input {parameter.name}"
    for parameter, types in zip(schema.inputs, row.inputs, strict=False):
        if missing := element_types(parameter) - types - REFUSED_TYPES:
            yield f"{parameter.name} lacks {' '.join(sorted(missing))}"


def check_table(page: Path) -> list[str]:
    """Everything that ONNX defines and the table neither has nor means to refuse."""
    rows = read_rows(page)
    names = {schema.name for schema in defs.get_all_schemas_with_history() if not schema.domain}
    faults: dict[str, int] = {}
    for name in sorted(names - REFUSED_OPERATORS):
        for opset in [opset for opset in OPSETS if defs.has(name, opset)]:
            for fault in omissions(defs.get_schema(name, opset), rows.get((name, opset))):
                faults.setdefault(f"{name}: {fault}", opset)
    return [f"{fault} (from opset {opset})" for fault, opset in faults.items()]
