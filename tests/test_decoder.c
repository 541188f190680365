/* Language models: their operators' values, the cache that the engine keeps, and --steps. */
#include "conformance/builtin.h"
#include "conformance/decode/feedings.h"
#include "conformance/difference.h"
#include "conformance/generator/script.h"
#include "tests/support/expect.h"
#include "tests/support/planted.h"
#include "tests/support/scripts.h"
#include "tests/support/shell.h"

#include <string.h>

#define NBITS "com.microsoft.MatMulNBits([1.0,10.0,100.0], u8[1,1,8]{33,15,0,0,0,0,0,0}, [0.5], "
#define GQA "com.microsoft.GroupQueryAttention("
#define ONE_HEAD "num_heads=1, kv_num_heads=1"
#define STEP "f32[1,1,1]{0}, f32[1,1,1]{7}, f32[1,1,1]{9}, f32[1,1,2,1]{1,2}, f32[1,1,2,1]{3,6}, "

static lks_error err;

/* The codes are 1, 2 and 15. */
static void block_weights_are_centred_and_scaled(void **)
{
    expect_outputs(NBITS "K=3, N=1, block_size=16)", "[316.5]");
    expect_outputs(NBITS "u8{2}, _, [1.0], K=3, N=1, block_size=16)", "[650.5]");
    expect_refusal(NBITS "K=3, N=2, block_size=16)", LKS_INVALID, "for each of 2 columns");
    expect_refusal(NBITS "K=3, N=1, block_size=16, bits=3)", LKS_UNSUPPORTED, "3 bits");
    expect_outputs(
        "com.microsoft.GatherBlockQuantized(u8[2,1]{0,249}, [-1,2], f32[2,1]{1,2}, block_size=16)",
        "f32[2,2]{2,14,0,0}");
}

/* A query of 0 averages the values that it sees. */
static void attention_sees_the_right_keys(void **)
{
#define EVEN "Attention(f32[1,1,2,1]{0,0}, f32[1,1,4,1]{1,2,3,4}, f32[1,1,4,1]{2,4,9,50}, "
    expect_near("opset 24; " EVEN "_, _, _, i64{3}, is_causal=1)", "f32[1,1,2,1]{3,5}");
    expect_near("opset 24; " EVEN "_, _, _, i64{1}, is_causal=1)", "f32[1,1,2,1]{0,2}");
    expect_near(EVEN "f32[2,4]{-inf,-inf,-inf,-inf, 0,0,-inf,-inf})", "f32[1,1,2,1]{0,3}");
    expect_near("y, k, v = " GQA STEP "i32{2}, i32(3), " ONE_HEAD ")",
                "f32[1,1,1]{6}, f32[1,1,3,1]{1,2,7}, f32[1,1,3,1]{3,6,9}");
    expect_near("y, k = " GQA STEP "i32{1}, i32(3), " ONE_HEAD ")",
                "f32[1,1,1]{6}, f32[1,1,3,1]{1,7,0}");
    expect_near(GQA STEP "i32{2}, i32(3), local_window_size=2, " ONE_HEAD ")", "f32[1,1,1]{7.5}");
    expect_near(GQA STEP "i32{2}, i32(3), smooth_softmax=1, " ONE_HEAD ")", "f32[1,1,1]{4.5}");
    expect_near("com.microsoft.MultiHeadAttention(f32[1,1,1]{0}, f32[1,3,1]{1,2,3}, "
                "f32[1,3,1]{2,4,9}, [0.0,0.0,1.0], i32{2}, num_heads=1)",
                "f32[1,1,1]{4}");
    expect_outputs(
        "com.microsoft.RotaryEmbedding(f32[1,1,2]{1,2}, [1], f32[2,1]{1,0}, f32[2,1]{0,1})",
        "f32[1,1,2]{-2,1}");
}

static void norms_and_gelus_follow_their_formulas(void **)
{
    expect_near("y, i = SimplifiedLayerNormalization([1.0,7.0], [1.0,2.0], epsilon=0)",
                "[0.2,2.8], [0.2]");
    expect_near("y, _, _, s = com.microsoft.SkipSimplifiedLayerNormalization([0.0,4.0], [1.0,2.0], "
                "[1.0,2.0], [0.0,1.0])",
                "[0.2,2.8], [1.0,7.0]");
    expect_near("com.microsoft.SkipLayerNormalization([0.0,4.0], [1.0,3.0], [1.0,2.0], [5.0,5.0])",
                "[4.0,7.0]");
    expect_near("com.microsoft.BiasGelu([0.5], [0.5]); com.microsoft.FastGelu([1.0]); "
                "com.microsoft.QuickGelu([1.0])",
                "[0.8413447], [0.8411920], [0.8457958]");
}

/*
 * Each script's last input and output are kept. The reference is fed its own output instead. The
 * first input alternates between two shapes unless it is `steady`. Gives the plans of the ninth
 * run.
 */
static uint64_t follow_reference(const char *script, const struct engine_tuning *tuning,
                                 bool steady)
{
    uint64_t plans = 0;
    struct specimen s;
    lks_engine *engine;
    lks_ref *ref;
    assert_ok(script_build("kept", script, 1, &s, &err), err);
    s.model->graph.inputs[1].type.dims[1] = -1;
    s.model->graph.inputs[1].type.symbols[1] = nullptr;
    assert_ok(lks_ref_create(s.model, 0, &ref, &err), err);
    assert_ok(engine_create(s.model, &(lks_engine_options){3}, tuning, &engine, &err), err);
    assert_ok(lks_engine_keep(engine, 1, 1, &err), err);
    assert_int_equal(lks_engine_keep(engine, 1, 0, &err), LKS_INVALID);
    lks_tensor past = {0}, kept;
    for (int run = 0; run < 12; run++) {
        if (run == 9) {
            lks_engine_forget(engine);
            lks_tensor_free(&past);
            assert_int_equal(lks_engine_kept(engine, 1, &kept, &err), LKS_INVALID);
        }
        lks_tensor inputs[] = {s.sets[steady ? 0 : run % 2][0], s.sets[0][1]}, expected[2],
                   actual[2] = {0};
        lks_run_options stopped = {.stop = &(lks_stop){1}};
        assert_int_equal(lks_engine_run(engine, inputs, actual, &stopped, &err), LKS_CANCELLED);
        uint64_t before = engine_plan_count(engine);
        assert_ok(lks_engine_run(engine, inputs, actual, nullptr, &err), err);
        plans = run == 8 ? engine_plan_count(engine) - before : plans;
        inputs[1] = past.dtype ? past : inputs[1];
        assert_ok(lks_ref_run(ref, inputs, expected, nullptr, &err), err);
        assert_ok(lks_engine_kept(engine, 1, &kept, &err), err);
        assert_null(actual[1].data);
        assert_true(tensors_agree(&expected[0], &actual[0]) && tensors_agree(&expected[1], &kept));
        tensors_free((lks_tensor[]){past, kept, expected[0], actual[0]}, 4);
        past = expected[1];
    }
    lks_tensor_free(&past);
    lks_engine_free(engine);
    lks_ref_free(ref);
    lks_model_free(s.model);
    return plans;
}

#define CACHE "x = f32[2,1|3,5]; p = f32[2,0|1,5]; "

static void kept_state_is_the_output_fed_back(void **)
{
    static const char *const scripts[] = {
        CACHE "c = Concat(p, x, axis=1); return MatMul(x, Transpose(c, perm=[0,2,1])), c",
        CACHE "c = Concat(x, p, axis=1); return Neg(c), c",
        CACHE "c = Concat(Neg(p), x, axis=1); return Identity(c), c",
        CACHE "c = Concat(p, x, axis=1); return Abs(p), c",
        CACHE "c = Concat(p, x, axis=1); return c, c",
        CACHE
        "c = Concat(p, x, axis=1); return ConcatFromSequence(SequenceConstruct(c), axis=0), c",
        /* A cache of fixed length would be overwritten in place, but it is read afterwards. */
        "x = f32[1,1|2,8]; p = f32[1,1,4,8]; q = Neg(x); y, c = " GQA
        "q, q, q, p, const f32[1,1,4,8], i32{2}, i32(3), " ONE_HEAD "); return Sub(c, p), c",
        "x = f32[2,1|3,5]; p = f32[2,1,5]; c = Add(p, ReduceSum(x, [1])); return Neg(c), c"};
    for (int i = 0; i < COUNT_OF(scripts); i++) {
        follow_reference(scripts[i], nullptr, false);
        follow_reference(
            scripts[i],
            &(struct engine_tuning){.passes_off = ~0U, .small_tasks = true, .audit = true}, false);
    }
}

#define MIX(x) "MatMul(MatMul(" x ", Transpose(c, perm=[0,2,1])), c)"
#define WIDEN_AND_BACK(x) "MatMul(MatMul(" x ", const f32[5,20]), const f32[20,5])"

/* Two stretches read the cache. The last stretch takes a shape from the first, which is refolded.
 */
static void only_what_reads_the_cache_is_planned_again(void **)
{
    const char *script =
        CACHE "c = Concat(p, x, axis=1); s = Shape(x); "
              "a = " WIDEN_AND_BACK(MIX("x")) "; b = " WIDEN_AND_BACK(
                  MIX("a")) "; "
                            "return Add(Reshape(b, s), Cast(Gather(s, [0]), to=f32)), c";
    assert_int_equal(follow_reference(script, nullptr, true), 2);
    follow_reference(script, nullptr, false);
    follow_reference(script, &(struct engine_tuning){.passes_off = ~0U}, true);
}

/* In a file, 4-bit codes lie two to a byte. Each model's weights take over 2 MB as float32. */
static void quantized_weights_run_within_less_than_their_size(void **)
{
    static const char *const scripts[] = {
        "MatMul(f32[1|7,512], DequantizeLinear(const i4[512,1030], const f32[16,1030], axis=0, "
        "block_size=32))",
        "MatMul(f32[1|7,512], DequantizeLinear(const u4[512,1030], const f32[4,1030], "
        "const u4[4,1030], axis=0, block_size=128))",
        "MatMul(f32[1|7,512], DequantizeLinear(const i8[512,1031], const f32[1031]))",
        "com.microsoft.GatherBlockQuantized(const u8[4096,64], i64[1|7]~0..4095, "
        "const f32[4096,4], block_size=32)"};
    for (int i = 0; i < COUNT_OF(scripts); i++) {
        struct specimen s;
        lks_model *model;
        lks_ref *ref;
        lks_engine *engine;
        assert_ok(script_build("coded", scripts[i], 1, &s, &err), err);
        assert_ok(lks_model_save(s.model, "coded.onnx", &err), err);
        assert_ok(lks_model_load("coded.onnx", &model, &err), err);
        assert_ok(lks_ref_create(model, 0, &ref, &err), err);
        lks_engine_options options = {2, .max_memory = 480 << 10};
        assert_ok(lks_engine_create(model, &options, &engine, &err), err);
        for (int set = 0; set < 2; set++) {
            lks_tensor y[2] = {0};
            assert_ok(lks_ref_run(ref, s.sets[set], &y[0], nullptr, &err), err);
            assert_ok(lks_engine_run(engine, s.sets[set], &y[1], nullptr, &err), err);
            assert_true(tensors_agree(&y[0], &y[1]));
            tensors_free(y, 2);
        }
        lks_engine_free(engine);
        lks_ref_free(ref);
        lks_model_free(model);
        lks_model_free(s.model);
    }
}

static void flip_in_long_runs(struct planted *p, const lks_tensor *t)
{
    if (p->inputs[0].dims[1] > 4)
        flip_bit(t, tensor_count(t) - 1);
}

static void logits_that_depend_on_the_feeding_are_caught(void **)
{
    static struct verdict verdict;
    struct job job;
    struct decoder decoder;
    assert_ok(job_prepare(&job, "llama-tiny", 0, &(struct input_request){.length = 3}, &err), err);
    assert_ok(decoder_of(&job, &decoder, &err), err);
    struct generation expected = {&decoder, &ref_subject, 5, true};
    assert_ok(generation_run(&expected, &(struct setup){0}, &err), err);
    struct plant plant = {"head", flip_in_long_runs};
    struct subject planted = planted_subject(&plant);
    struct decoding_exam exam = {&expected, &planted, &(struct config){1}, 1};
    for (enum feeding feeding = FEEDING_DECODED; feeding <= FEEDING_PREFILLED; feeding++) {
        verdict_clear(&verdict);
        examine_feeding(&exam, feeding, &verdict);
        assert_int_equal(verdict.outcome,
                         feeding == FEEDING_DECODED ? OUTCOME_PASSED : OUTCOME_FAILED);
    }
    assert_non_null(strstr(verdict.message, "from number 6 on"));
    generation_free(&expected);
    job_close(&job);
}

static void the_commands_decode(void **)
{
    shell_expect(
        0, " 0 failed",
        "lockstep check llama-tiny --steps 40 --config threads=1 --config "
        "threads=3,off=pack,small-tasks,audit,guard --config threads=2,off=fold+layout+reuse");
    shell_expect(0, "",
                 "for e in ref optimized; do lockstep bench llama-tiny --steps 9 --engine $e | "
                 "grep ^tokens > $e; done; test -s ref && cmp ref optimized");
    shell_expect(3, "needs a decoder", "lockstep check transformer --steps 2");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(block_weights_are_centred_and_scaled),
        cmocka_unit_test(attention_sees_the_right_keys),
        cmocka_unit_test(norms_and_gelus_follow_their_formulas),
        cmocka_unit_test(kept_state_is_the_output_fed_back),
        cmocka_unit_test(only_what_reads_the_cache_is_planned_again),
        cmocka_unit_test(quantized_weights_run_within_less_than_their_size),
        cmocka_unit_test(logits_that_depend_on_the_feeding_are_caught),
        cmocka_unit_test(the_commands_decode),
    };
    return cmocka_run_group_tests(tests, shell_enter, shell_leave);
}
