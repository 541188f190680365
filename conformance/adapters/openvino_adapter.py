"""OpenVINO. The argument is a device with its properties: `CPU,INFERENCE_PRECISION_HINT=bf16`."""

import sys

from lockstep_adapter import Run, Values, need, refuse_to_start, serve

# Importing OpenVINO's model converter would report usage over the network.
sys.modules["openvino.tools.ovc"] = None  # type: ignore[assignment]
ov = need("openvino")
core = ov.Core()
device, *settings = ("".join(sys.argv[1:]) or "CPU").split(",")
device = device.upper()
if not any(found.startswith(device) for found in core.available_devices):
    refuse_to_start(f"OpenVINO has no device {device}; it has {', '.join(core.available_devices)}")
# Left alone, it narrows to bfloat16 or float16 wherever the hardware has them.
properties = {"INFERENCE_PRECISION_HINT": "f32", "EXECUTION_MODE_HINT": "ACCURACY"}
properties.update(setting.partition("=")[::2] for setting in settings)


def load(model: bytes | str, threads: int) -> Run:
    own = {"INFERENCE_NUM_THREADS": threads, "ENABLE_CPU_PINNING": False} if device == "CPU" else {}
    compiled = core.compile_model(core.read_model(model), device, {**own, **properties})
    for port in [*compiled.inputs, *compiled.outputs]:
        if port.element_type != ov.Type(port.element_type.to_dtype()):
            raise TypeError(f"NumPy cannot carry its {port.element_type.to_string()}")
    request = compiled.create_infer_request()

    def feeds(inputs: Values) -> list[object]:
        # An input that passes straight to an output takes that one's name, but keeps its place.
        if len(inputs) == len(compiled.inputs):
            return list(inputs.values())
        return [inputs[port.any_name] for port in compiled.inputs]

    def run(inputs: Values, buffers: Values) -> Values:
        for name, buffer in buffers.items():
            port = compiled.output(name)
            if buffer is not None and port.partial_shape.is_static and name not in inputs:
                own_buffer = request.get_tensor(port).data
                own_buffer.reshape(-1).view("uint8")[:] = buffer.reshape(-1).view("uint8")[:1].sum()
        request.infer(feeds(inputs))
        return {name: request.get_tensor(name).data.copy() for name in buffers}

    return run


serve(f"OpenVINO {ov.__version__.split('-')[0]}, {device}", load)
