/* Recurrent cells and attention, against values worked out from the specification. */
#include "tests/support/expect.h"
#include "tests/support/scripts.h"

/* h = 10 h + x, so the digits of h tell the order of the steps. */
#define DIGITS "f32[1,1,1]{1}, f32[1,1,1]{10}"
#define STEPS "f32[3,2,1]{1,4, 2,5, 3,6}"

static void a_reversed_sample_starts_at_its_own_last_step(void **)
{
    expect_outputs("y, h = RNN(" STEPS ", " DIGITS ", _, i32{3,2}, activations=[Relu])",
                   "f32[3,1,2,1]{1,4, 12,45, 123,0}, f32[1,2,1]{123,45}");
    expect_outputs("y, h = RNN(" STEPS ", " DIGITS
                   ", _, i32{3,2}, activations=[Relu], direction=reverse)",
                   "f32[3,1,2,1]{321,54, 32,5, 3,0}, f32[1,2,1]{321,54}");
}

static void both_directions_lie_as_the_layout_says(void **)
{
    expect_outputs(
        "y, h = RNN(f32[2,2,1]{1,2, 3,4}, f32[2,1,1]{1,1}, f32[2,1,1]{10,10}, _, _, "
        "f32[2,2,1]{0,0,0,9}, activations=[Relu,Relu], direction=bidirectional, layout=1)",
        "f32[2,2,2,1]{1,21,12,2, 3,943,34,94}, f32[2,2,1]{12,21,34,943}");
}

static void both_biases_add_before_the_clip(void **)
{
    expect_outputs("_, h = RNN(f32[1,2,1]{1,9}, " DIGITS ", f32[1,2]{0.5,0.25}, clip=4, "
                   "activations=[Affine], activation_alpha=[2.0], activation_beta=[1.0])",
                   "f32[1,2,1]{4.5,9}");
    expect_near("_, h = RNN(f32[1,1,1]{1}, " DIGITS ")", "f32[1,1,1]{0.7615942}");
}

/* z = 1/4, r = 1/2, and the candidate is 3 + 5 * (r * 8) + 2, or 3 + r * (5 * 8 + 2). */
#define GRU                                                                                        \
    "_, h = GRU(f32[1,1,1]{1}, f32[1,3,1]{0.25,0.5,3}, f32[1,3,1]{0,0,5}, f32[1,6]{0,0,0,0,0,2}, " \
    "_, f32[1,1,1]{8}, activations=[Relu,Relu]"

static void the_gru_resets_before_or_after_its_product(void **)
{
    expect_outputs(GRU ")", "f32[1,1,1]{20.75}");
    expect_outputs(GRU ", linear_before_reset=1)", "f32[1,1,1]{20}");
}

/* The gates lie as i, o, f, c, and the old cell is 10. */
#define LSTM                                                                                       \
    "_, h, c = LSTM(f32[1,1,1]{1}, f32[1,4,1]{0.25,3,0.5,8}, f32[1,4,1]{0,0,0,0}, _, _, _, "       \
    "f32[1,1,1]{10}, "

static void the_lstms_output_gate_peeps_at_the_new_cell(void **)
{
    expect_outputs(LSTM "activations=[Relu,Relu,Relu])", "f32[1,1,1]{21}, f32[1,1,1]{7}");
    expect_outputs(LSTM "activations=[Relu,Relu,Relu], input_forget=1)",
                   "f32[1,1,1]{28.5}, f32[1,1,1]{9.5}");
    expect_outputs(LSTM "f32[1,3]{1,2,3}, activations=[Relu,Relu,Relu])",
                   "f32[1,1,1]{300699}, f32[1,1,1]{387}");
    /* c = sigmoid(1/2) 10 + sigmoid(1/4) tanh(8), and h = sigmoid(3) tanh(c). */
    expect_near(LSTM "hidden_size=1)", "f32[1,1,1]{0.9525717}, f32[1,1,1]{6.7867697}");
}

/* Zero queries weigh alike all the keys that they may see. */
#define EVEN "f32[1,1,2,1]{0,0}, f32[1,1,4,1]{1,2,3,4}, f32[1,1,4,1]{2,4,8,18}"

static void attention_averages_the_values_that_a_query_may_see(void **)
{
    expect_outputs("Attention(" EVEN ")", "f32[1,1,2,1]{8,8}");
    expect_outputs("Attention(" EVEN ", is_causal=1)", "f32[1,1,2,1]{2,3}");
    expect_outputs("Attention(" EVEN ", bool[2,4]{0,1,1,0, 0,0,0,1})", "f32[1,1,2,1]{6,18}");
    expect_outputs("Attention(" EVEN ", f32[1,2]{0,0})", "f32[1,1,2,1]{3,3}");
    expect_outputs("Attention(" EVEN ", _, _, _, [2])", "f32[1,1,2,1]{3,3}");
}

static void a_causal_query_sees_all_of_the_past(void **)
{
    expect_outputs("y, k, v = Attention(f32[1,1,1,1]{0}, f32[1,1,1,1]{2}, f32[1,1,1,1]{20}, _, "
                   "f32[1,1,1,1]{1}, f32[1,1,1,1]{10}, is_causal=1)",
                   "f32[1,1,1,1]{15}, f32[1,1,2,1]{1,2}, f32[1,1,2,1]{10,20}");
}

static void neighbouring_heads_share_keys(void **)
{
    expect_outputs(
        "Attention(f32[1,1,4], f32[1,1,2], f32[1,1,2]{5,7}, q_num_heads=4, kv_num_heads=2)",
        "f32[1,1,4]{5,5,7,7}");
}

/* The scores are 0 and 2 / sqrt(4). */
#define SCORED "f32[1,1,1,4]{1,1,0,0}, f32[1,1,2,4]{0,0,9,9, 1,1,9,9}, f32[1,1,2,1]{0,1}"

static void scores_are_scaled_then_capped_then_masked(void **)
{
    expect_near("y, _, _, s = Attention(" SCORED ")", "f32[1,1,1,1]{0.7310586}, f32[1,1,1,2]{0,1}");
    expect_near("_, _, _, s = Attention(" SCORED
                ", [5.0,7.0], scale=1, softcap=2, qk_matmul_output_mode=2)",
                "f32[1,1,1,2]{5,8.5231883}");
}

/* The state starts at 4, then meets the keys 1 and 2 with the values 6 and 20. */
#define TOKENS                                                                                     \
    "y, s = LinearAttention(f32[1,2,1]{1,10}, f32[1,2,1]{1,2}, f32[1,2,1]{6,20}, "                 \
    "f32[1,1,1,1]{4}, "
#define ONE_HEAD "q_num_heads=1, kv_num_heads=1, update_rule="

static void linear_attention_updates_its_state_before_it_is_read(void **)
{
    expect_outputs(TOKENS ONE_HEAD "linear)", "f32[1,2,1]{10,500}, f32[1,1,1,1]{50}");
    expect_outputs(TOKENS "f32[1,2,1]{-inf,0}, " ONE_HEAD "gated)",
                   "f32[1,2,1]{6,460}, f32[1,1,1,1]{46}");
    expect_outputs(TOKENS "_, f32[1,2,1]{0.5,0.25}, " ONE_HEAD "delta, scale=2)",
                   "f32[1,2,1]{10,200}, f32[1,1,1,1]{10}");
}

/* Position 1 turns the first pair by a right angle, and the second by two. */
#define TURNED                                                                                     \
    "RotaryEmbedding(f32[1,1,1,5]{1,2,3,4,5}, f32[2,2]{1,1,0,-1}, f32[2,2]{0,0,1,0}, "             \
    "i64[1,1]{1}, rotary_embedding_dim=4"

static void rotary_embedding_pairs_halves_or_neighbours(void **)
{
    expect_outputs(TURNED ")", "f32[1,1,1,5]{-3,-2,1,-4,5}");
    expect_outputs(TURNED ", interleaved=1)", "f32[1,1,1,5]{-2,1,-3,-4,5}");
}

static void a_window_lies_around_the_position_of_its_query(void **)
{
#define ALIKE(queries)                                                                             \
    "Attention(f32[1,1," #queries ",1]~0..0, f32[1,1,4,1]{0,0,0,0}, f32[1,1,4,1]{2,4,8,16}, "
    expect_outputs(ALIKE(3) "left_window_size=1, right_window_size=0)", "f32[1,1,3,1]{2,3,6}");
    expect_outputs(ALIKE(3) "left_window_size=0, right_window_size=1)", "f32[1,1,3,1]{3,6,12}");
    expect_outputs(ALIKE(2) "right_window_size=1, is_causal=1)", "f32[1,1,2,1]{2,3}");
    expect_outputs(ALIKE(5) "left_window_size=0, right_window_size=0)", "f32[1,1,5,1]{2,4,8,16,0}");
    expect_outputs(ALIKE(1) "_, _, _, [3], left_window_size=1)", "f32[1,1,1,1]{6}");
    expect_outputs(
        ALIKE(
            1) "_, f32[1,1,2,1]{0,0}, f32[1,1,2,1]{50,6}, left_window_size=1, right_window_size=0)",
        "f32[1,1,1,1]{4}");
    expect_refusal(ALIKE(1) "left_window_size=-2)", LKS_INVALID, "left_window_size is -2");
}

static void heads_of_values_share_a_key_and_keep_their_own_states(void **)
{
    expect_outputs("opset 29; y, s, all = LinearAttention(f32[1,2,1]{1,10}, f32[1,2,1]{1,2}, "
                   "f32[1,2,2]{3,4,5,6}, v_num_heads=2, " ONE_HEAD "linear)",
                   "f32[1,2,2]{3,4,130,160}, f32[1,2,1,1]{13,16}, f32[1,2,2,1,1]{3,4,13,16}");
    expect_refusal("opset 29; " TOKENS "v_num_heads=-1, " ONE_HEAD "linear)", LKS_INVALID,
                   "v_num_heads is -1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_reversed_sample_starts_at_its_own_last_step),
        cmocka_unit_test(both_directions_lie_as_the_layout_says),
        cmocka_unit_test(both_biases_add_before_the_clip),
        cmocka_unit_test(the_gru_resets_before_or_after_its_product),
        cmocka_unit_test(the_lstms_output_gate_peeps_at_the_new_cell),
        cmocka_unit_test(attention_averages_the_values_that_a_query_may_see),
        cmocka_unit_test(a_causal_query_sees_all_of_the_past),
        cmocka_unit_test(neighbouring_heads_share_keys),
        cmocka_unit_test(scores_are_scaled_then_capped_then_masked),
        cmocka_unit_test(linear_attention_updates_its_state_before_it_is_read),
        cmocka_unit_test(rotary_embedding_pairs_halves_or_neighbours),
        cmocka_unit_test(a_window_lies_around_the_position_of_its_query),
        cmocka_unit_test(heads_of_values_share_a_key_and_keep_their_own_states),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
