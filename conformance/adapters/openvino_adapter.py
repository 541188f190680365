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
    request = compiled.create_infer_request()
    takes = {name for port in compiled.inputs for name in port.names}

    def run(inputs: Values, buffers: Values) -> Values:
        for name, buffer in buffers.items():
            port = compiled.output(name)
            if buffer is not None and port.partial_shape.is_static and name not in inputs:
                own_buffer = request.get_tensor(port).data
                own_buffer.reshape(-1).view("uint8")[:] = buffer.reshape(-1).view("uint8")[:1].sum()
        request.infer({name: value for name, value in inputs.items() if name in takes})
        return {name: result(request.get_tensor(name)) for name in buffers}

    return run


def result(tensor: ov.Tensor) -> object:  # type: ignore[name-defined]
    if tensor.element_type.to_dtype() == "float16" and tensor.element_type != ov.Type.f16:
        raise TypeError(f"the adapter cannot read {tensor.element_type}")
    return tensor.data.copy()


serve(f"OpenVINO {ov.__version__.split('-')[0]}, {device}", load)
