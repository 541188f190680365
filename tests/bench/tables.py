"""The benchmark's figures, as Markdown."""

from collections.abc import Callable, Iterator
from statistics import geometric_mean, median
from typing import Any

from contest import Outcome
from peers import MODES, UNFUSED

Measure = Callable[[Any], float]
START, MEMORY = "From file to first result, ms", "Peak memory, MB"
TIME = "Time of a run, ms"
MEASURES: dict[str, Measure] = {
    TIME: lambda report: median(report["turns_ms"]),
    START: lambda report: report["load_ms"] + report["first_ms"],
    MEMORY: lambda report: report["memory"] / 2**20,
}


def figures(outcome: Outcome, measure: str, threads: int) -> dict[str, float]:
    """For each engine that ran."""
    return {name: MEASURES[measure](reports[threads]) for name, reports in outcome.reports.items()}


def ratios(values: dict[str, float]) -> dict[str, float]:
    """The peer's figure over ours, so above 1 Lockstep is better."""
    best = min((x for name, x in values.items() if name not in MODES), default=None)
    pairs = {
        "best peer / fast": (best, "fast"),
        "onnxruntime / fast": (values.get("onnxruntime"), "fast"),
        "onnxruntime / precise": (values.get(UNFUSED, values.get("onnxruntime")), "precise"),
        "onnx.reference / ref": (values.get("onnx.reference"), "ref"),
    }
    return {title: x / values[ours] for title, (x, ours) in pairs.items() if x and ours in values}


def number(value: float) -> str:
    return f"{value:.0f}" if value >= 100 else f"{value:.1f}" if value >= 10 else f"{value:.2f}"


def table(title: str, rows: dict[str, dict[str, float]], style: Callable[[float], str]) -> str:
    named = dict.fromkeys(column for row in rows.values() for column in row)
    columns = sorted(named, key=lambda column: (" / " in column, column not in MODES))
    cells = [["", *columns]] + [
        [name, *(style(row[column]) if column in row else "" for column in columns)]
        for name, row in rows.items()
    ]
    widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])])
    lines = (
        " | ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in cells
    )
    return f"### {title}\n\n" + "".join(f"| {line} |\n" for line in lines) if columns else ""


def comparison(outcomes: list[Outcome], measure: str, threads: int) -> str:
    values = {outcome.workload: figures(outcome, measure, threads) for outcome in outcomes}
    quotients = {name: ratios(row) for name, row in values.items()}
    rows = {name: values[name] | quotients[name] for name in values}
    titles = dict.fromkeys(title for row in quotients.values() for title in row)
    columns = {t: [row[t] for row in quotients.values() if t in row] for t in titles}
    rows["geometric mean"] = {title: geometric_mean(xs) for title, xs in columns.items()}
    rows["lowest"] = {title: min(xs) for title, xs in columns.items()}
    return table(f"{measure}, threads: {threads}", rows, number)


def efficiency(outcome: Outcome, machine: dict[int, Any]) -> dict[str, float]:
    least, most, row = min(machine), max(machine), {}
    for mode in ("precise", "fast"):
        if mode in outcome.reports and least < most:
            report = outcome.reports[mode][most]
            gain = median(report["fewest_threads_ms"]) / median(report["turns_ms"])
            row[f"{mode}, {most} threads over {least}"] = gain
    for threads, peaks in machine.items():
        if outcome.operations and "precise" in outcome.reports:
            gflops = outcome.operations / min(outcome.reports["precise"][threads]["turns_ms"]) / 1e6
            row[f"precise, % of FMA peak on {threads}"] = 100 * gflops / peaks["gflops"]
    return row


def sections(outcomes: list[Outcome], machine: dict[int, Any]) -> Iterator[str]:
    peaks = {
        f"threads: {threads}": {"FMA GFLOP/s": row["gflops"], "read GB/s": row["read_gb_s"]}
        for threads, row in machine.items()
    }
    yield table("The machine", peaks, number)
    yield from (comparison(outcomes, TIME, threads) for threads in machine)
    yield from (comparison(outcomes, measure, max(machine)) for measure in (START, MEMORY))
    yield table(
        "Use of the processor", {o.workload: efficiency(o, machine) for o in outcomes}, number
    )
    differences = {outcome.workload: outcome.differences for outcome in outcomes}
    yield table("Relative RMS difference from precise", differences, "{:.1e}".format)
    left_out = [f"- {o.workload}, {n}: {why}\n" for o in outcomes for n, why in o.refusals.items()]
    yield "### Left out\n\n" + "".join(left_out) if left_out else ""


def markdown(outcomes: list[Outcome], machine: dict[int, Any]) -> str:
    return "\n".join(filter(None, sections(outcomes, machine)))
