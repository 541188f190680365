"""The cases of ONNX 1.24 whose stored outputs Lockstep does not give. docs/readings.md says why."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Difference:
    reason: str
    cases: list[str]
    # Part of the failure's message, so that a crash or a fault of the engine cannot hide here.
    symptom: str = "is stored"


BFLOAT16_ATTENTION = (
    "3d_causal",
    "4d_attn_mask_causal",
    "4d_causal",
    "4d_causal_padded_kv",
    "4d_padded_kv",
)
AXES = ("-1", "0", "1")
EXPANSIONS = ("_expanded", "_expanded_ver18")

DIFFERENCES = [
    Difference(
        "Resize with align_corners and scales: 1.22 stores the unrounded length's result",
        [f"test_resize_downsample_scales_{mode}_align_corners" for mode in ("cubic", "linear")],
    ),
    Difference(
        "MaxUnpool with output_shape: 1.22's indices count within the unpooled shape",
        ["test_maxunpool_export_with_output_shape"],
        "the index 16 is outside",
    ),
    Difference(
        "AveragePool with ceil_mode: 1.22 does not count what overhangs the padding",
        ["test_averagepool_3d_dilations_large_count_include_pad_is_1_ceil_mode_is_True"],
    ),
    Difference(
        "Attention in 16 bits: the stored values were rounded inside a node",
        [
            *(f"test_attention_{name}_bf16" for name in BFLOAT16_ATTENTION),
            *(f"test_attention_{name}_bf16_expanded" for name in BFLOAT16_ATTENTION),
            "test_attention_4d_causal_fp16_expanded",
        ],
    ),
    Difference(
        "tiny log-probabilities: the sum of exponentials rounds to 1",
        [
            *(
                f"test_logsoftmax_small_log_probability_{dtype}_axis_{axis}{form}"
                for dtype in ("float16", "float32", "float64")
                for axis in AXES
                for form in (EXPANSIONS if dtype == "float16" else ("", *EXPANSIONS))
            ),
            *(
                f"test_sce_small_loss_{dtype}_{reduction}{form}"
                for dtype in ("float32", "float64")
                for reduction in ("mean", "none", "sum")
                for form in ("", "_expanded")
            ),
        ],
    ),
]
