"""ONNX's own reference evaluator, which is written in NumPy."""

from lockstep_adapter import Run, Values, need, serve

onnx = need("onnx")
reference = need("onnx.reference", "onnx")


def load(model: bytes | str, _threads: int) -> Run:
    proto = onnx.load(model) if isinstance(model, str) else onnx.load_from_string(model)
    evaluator = reference.ReferenceEvaluator(proto)

    def run(inputs: Values, buffers: Values) -> Values:
        return dict(zip(buffers, evaluator.run(list(buffers), inputs), strict=True))

    return run


serve(f"ONNX {onnx.__version__} reference evaluator", load)
