"""ONNX Runtime. The argument is an execution provider with its options: `Xnnpack,key=value`."""

import sys

from lockstep_adapter import Run, Values, need, refuse_to_start, serve

ort = need("onnxruntime")
wanted, *settings = ("".join(sys.argv[1:]) or "CPU").split(",")
providers = {p.removesuffix("ExecutionProvider").lower(): p for p in ort.get_available_providers()}
provider = providers.get(wanted.lower().removesuffix("executionprovider"))
if provider is None:
    refuse_to_start(f"this ONNX Runtime has no provider {wanted}; it has {', '.join(providers)}")
provider_options = dict(setting.partition("=")[::2] for setting in settings)


def load(model: bytes | str, threads: int) -> Run:
    options = ort.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4
    session = ort.InferenceSession(
        model, options, [(provider, provider_options)], enable_fallback=False
    )
    for output in session.get_outputs():
        if any(narrow in output.type for narrow in ("float8", "float4", "int4", "int2")):
            raise TypeError(f"its Python interface cannot return a {output.type}")

    def run_bound(inputs: Values, buffers: Values) -> Values:
        binding = session.io_binding()
        for name, value in inputs.items():
            binding.bind_input(name, "cpu", 0, value.dtype, value.shape, value.ctypes.data)
        for name, value in buffers.items():
            binding.bind_output(name, "cpu", 0, value.dtype, value.shape, value.ctypes.data)
        session.run_with_iobinding(binding)
        return dict(zip(buffers, binding.copy_outputs_to_cpu(), strict=True))

    def run(inputs: Values, buffers: Values) -> Values:
        if all(hasattr(value, "ctypes") for value in [*inputs.values(), *buffers.values()]):
            try:
                return run_bound(inputs, buffers)
            except RuntimeError:
                pass  # Its outputs may have other shapes than ours, which a plain run shows.
        return dict(zip(buffers, session.run(list(buffers), inputs), strict=True))

    return run


serve(f"ONNX Runtime {ort.__version__}, {provider}", load)
