/*
 * The catalogue: kernels and engines that are subtly faulty, and others that are right.
 *
 *     FAULTY(kind, name, class, cases, options, words)
 *     RIGHT(kind, name, how it differs, cases, options)
 *
 * `cases` is a filter of the suite, or after "./" a stored case from fixtures.c. `words` must be in
 * the diagnosis.
 */
#ifndef TESTS_CATALOG_ENTRIES_H
#define TESTS_CATALOG_ENTRIES_H

/* clang-format off */
#define ENTRIES(FAULTY, RIGHT) \
    FAULTY(KERNEL, split_sum_by_threads, "Bits vary", "matmul/depth", "--stable", "vary with the thread count") \
    FAULTY(KERNEL, other_order_for_one_row, "Bits vary", "matmul/batch", "--stable", "vary with the size of the batch") \
    FAULTY(KERNEL, split_drops_remainder, "Work split", "matmul/primes", "", "no task wrote it") \
    FAULTY(KERNEL, split_overlaps, "Work split", "matmul/primes", "", "both write element") \
    FAULTY(KERNEL, split_caps_at_25, "Work split", "matmul/primes", "", "threads=26") \
    FAULTY(KERNEL, shared_accumulator, "Data race", "matmul/primes", "", "goes away with  threads=1") \
    FAULTY(KERNEL, missing_barrier, "Data race", "matmul/primes", "", "MatMul's output") \
    FAULTY(KERNEL, pool_spins, "Pool spins or hangs", "./product", "", "keeps using the processor") \
    FAULTY(KERNEL, tasks_wait_for_each_other, "Pool spins or hangs", "matmul/batch", "--timeout=1", "no result after 1 s in the plug-in's run") \
    FAULTY(KERNEL, empty_sum_unwritten, "Output unwritten", "matmul/empty", "", "left it unwritten") \
    FAULTY(KERNEL, scratch_not_cleared, "Output unwritten", "matmul/depth", "", "MatMul's output") \
    FAULTY(KERNEL, column_tail_dropped, "Tail or remainder", "matmul/depth", "", "the last") \
    FAULTY(KERNEL, tail_read_past_end, "Tail or remainder", "matmul/depth", "", "inaccessible page after each buffer") \
    FAULTY(KERNEL, tail_written_past_end, "Tail or remainder", "unary/length/op=Relu*", "", "inaccessible page after each buffer") \
    FAULTY(KERNEL, long_sum_drops_a_term, "Tail or remainder", "matmul/long_sum", "", "MatMul's output") \
    FAULTY(KERNEL, index_overflows_32_bits, "32-bit overflow", "resize/long_axis", "", "Resize's output") \
    FAULTY(KERNEL, undeclared_tf32, "Accumulator", "matmul/depth", "", "yardsticks") \
    FAULTY(KERNEL, sum_rounds_towards_zero, "Accumulator", "matmul/long_sum", "", "yardsticks") \
    FAULTY(KERNEL, undeclared_winograd, "Accumulator", "conv/data", "", "Conv's output") \
    FAULTY(KERNEL, one_pass_variance, "Accumulator", "layer_normalization/long", "", "LayerNormalization's output") \
    FAULTY(KERNEL, average_stalls, "Accumulator", "global_pool/huge_plane", "", "yardsticks") \
    FAULTY(KERNEL, divisor_counts_overhang, "Pooling window", "pool/geometry", "", "AveragePool's output") \
    FAULTY(KERNEL, divisor_mirrors_pads, "Pooling window", "pool/geometry", "", "AveragePool's output") \
    FAULTY(KERNEL, same_pads_ignore_dilation, "Dilation and auto_pad", "conv/auto_pad", "", "Conv's output") \
    FAULTY(KERNEL, same_lower_as_upper, "Dilation and auto_pad", "conv/auto_pad", "", "mode=SAME_LOWER") \
    FAULTY(KERNEL, negative_pad_as_zero, "Negative pads", "pad/signed_amounts", "", "Pad's output") \
    FAULTY(KERNEL, coordinates_in_float, "Resize coordinates", "resize/exact_ties", "", "no order of arithmetic leaves any doubt") \
    FAULTY(ENGINE, pad_folded_into_max_pool, "Rewrite", "fusion/pad_then_window/*window=max*", "", "after its Pad hides the fault") \
    FAULTY(ENGINE, relu_in_place, "Fusion destroys a value", "fusion/conv_still_needed", "", "hides the fault") \
    FAULTY(ENGINE, buffer_reused_early, "Buffer reuse", "fusion/long_chain", "", "suspect a fusion or a reused buffer") \
    FAULTY(KERNEL, input_used_as_scratch, "Buffer reuse", "softmax/length", "", "changed its input 0") \
    FAULTY(KERNEL, rows_cached_from_first_run, "Stale state", "matmul/changing", "", "after a change to") \
    FAULTY(KERNEL, packs_an_input, "Stale state", "matmul/depth", "", "w=input") \
    FAULTY(KERNEL, broadcast_by_remainder, "Broadcast", "binary/broadcast/op=Add*", "", "Add's output") \
    FAULTY(KERNEL, relu_drops_nan_in_body, "NaN dropped", "unary/lanes/op=Relu*", "", "and drops it in") \
    FAULTY(KERNEL, tanh_clamps_nan, "NaN dropped", "unary/data/op=Tanh*", "", "infinity or NaN") \
    FAULTY(KERNEL, zeros_are_skipped, "NaN dropped", "matmul/zero_times", "", "infinity or NaN") \
    FAULTY(KERNEL, neg_loses_zero_sign, "Signed zero, denormals", "unary/lanes/op=Neg*", "--exact", "expected -0.0") \
    FAULTY(KERNEL, leaves_rounding_mode, "Signed zero, denormals", "matmul/batch", "", "floating-point mode") \
    FAULTY(KERNEL, later_tasks_flush, "Signed zero, denormals", "matmul/data", "--stable", "data=denormal") \
    FAULTY(KERNEL, tanh_overflows, "Activation overflow", "unary/data/op=Tanh*", "", "infinity or NaN") \
    FAULTY(KERNEL, softmax_without_maximum, "Activation overflow", "softmax/data", "", "Softmax's output") \
    FAULTY(KERNEL, short_exp_polynomial, "Activation overflow", "softmax/length", "", "yardsticks") \
    FAULTY(KERNEL, maximum_starts_at_zero, "Activation overflow", "pool/data", "", "MaxPool's output") \
    FAULTY(KERNEL, pairs_saturate, "int8 saturation", "matmul_integer/extremes", "", "MatMulInteger's output") \
    FAULTY(KERNEL, ties_round_away, "Quantizer", "quantize_linear/ties", "", "QuantizeLinear's output") \
    FAULTY(KERNEL, converts_before_clamping, "Quantizer", "quantize_linear/data", "", "QuantizeLinear's output") \
    FAULTY(KERNEL, pads_with_plain_zero, "Quantized padding", "conv_integer/zero_points", "", "ConvInteger's output") \
    FAULTY(ENGINE, memory_grows_each_run, "Memory growth", "matmul/batch", "--max-memory=64M", "of memory") \
    FAULTY(KERNEL, absent_bias_read, "Empty inputs", "conv/depth", "", "bias=no") \
    FAULTY(ENGINE, aborts_on_empty_tensor, "Empty inputs", "matmul/empty", "", "last words: empty tensor") \
    FAULTY(KERNEL, softmax_ignores_opset, "Old opsets", "softmax/axis", "", "opset=11") \
    FAULTY(ENGINE, external_offset_ignored, "Tensor storage", "./external", "", "is wrong in") \
    FAULTY(ENGINE, nodes_run_in_file_order, "Unsorted nodes", "./unsorted", "", "is wrong in") \
    FAULTY(KERNEL, returns_before_last_row, "Work outlives the call", "matmul/batch", "", "after the kernel had returned") \
    FAULTY(KERNEL, keeps_pointer_to_weights, "Work outlives the call", "matmul/depth", "", "w=const") \
    RIGHT(KERNEL, sequential, "Every operator above, plainly, with no FMA", "", "") \
    RIGHT(KERNEL, reversed, "Sums from the last term", "matmul", "") \
    RIGHT(KERNEL, blocked, "Sums in blocks of 64", "matmul", "") \
    RIGHT(KERNEL, pairwise, "Sums as a tree", "matmul", "") \
    RIGHT(KERNEL, lanes, "Sums in 8 lanes, with FMA", "matmul", "") \
    RIGHT(KERNEL, compensated, "Kahan's sum", "matmul", "") \
    RIGHT(KERNEL, wide_sum, "Sums in float64", "matmul", "") \
    RIGHT(KERNEL, packed, "Packs constant weights, transposed", "matmul", "") \
    RIGHT(KERNEL, declared_bfloat16, "Rounds operands to bfloat16, and says so", "matmul", "") \
    RIGHT(KERNEL, declared_winograd, "Winograd F(4x4, 3x3), and says so", "conv", "") \
    RIGHT(KERNEL, online_softmax, "Softmax with a running maximum", "softmax", "") \
    RIGHT(KERNEL, welford, "Variance by Welford's update", "layer_normalization/*op=Layer*", "") \
    RIGHT(KERNEL, by_reciprocal, "Quantizes by a reciprocal of the scale", "quantize_linear", "") \
    RIGHT(ENGINE, chatty, "Prints among its replies", "fusion/conv_residual", "")
/* clang-format on */

#define AS_ENUM(kind, name, ...) name,
enum entry_id { ENTRIES(AS_ENUM, AS_ENUM) ENTRY_COUNT };

#include <string.h>

/* ENTRY_COUNT if there is none. */
static inline enum entry_id entry_named(const char *name)
{
#define AS_TEXT(kind, name, ...) #name,
    static const char *const names[] = {ENTRIES(AS_TEXT, AS_TEXT)};
    int id = 0;
    while (id < ENTRY_COUNT && strcmp(names[id], name) != 0)
        id++;
    return (enum entry_id)id;
}

#endif
