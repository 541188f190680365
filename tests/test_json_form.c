/* The JSON form, exact numbers, digests, and round trips of models through both formats. */
#include "model/files/load.h"
#include "model/formats/base64.h"
#include "model/formats/digest.h"
#include "model/formats/number.h"
#include "model/formats/onnx.h"
#include "model/integers.h"
#include "tests/support/expect.h"
#include "tests/support/models.h"
#include "tests/support/scratch.h"
#include "tests/support/values.h"

#include <fenv.h>
#include <math.h>
#include <stdlib.h>
#include <xxhash.h>

static lks_error err;

/* Every part of the form, spelled as the writer spells it. */
static const char everything[] =
    "{\n"
    "  'lockstep': 1,\n"
    "  'opset': 21,\n"
    "  'domains': {'com.example': 2},\n"
    "  'name': 'a \\'b\\' \\\\ \\u000a \xc3\xa9',\n"
    "  'inputs': [\n"
    "    {'name': 'x', 'type': 'float16', 'shape': [2, 'n', null]},\n"
    "    {'name': 's', 'type': 'bool', 'sequence': true, 'optional': true}\n"
    "  ],\n"
    "  'outputs': [\n"
    "    {'name': 'z'}\n"
    "  ],\n"
    "  'weights': [\n"
    "    {'name': 'f', 'type': 'float32', 'shape': [5], "
    "'values': [0.1, -0.0, 'nan', '-inf', 1e-45]},\n"
    "    {'name': 'i', 'type': 'int64', 'shape': [2], 'values': ['-9223372036854775808', 7]},\n"
    "    {'name': 'n', 'type': 'int4', 'shape': [3], 'values': [-8, 7, -1]}\n"
    "  ],\n"
    "  'nodes': [\n"
    "    {'op': 'A', 'domain': 'com.example', 'name': 'first', 'inputs': ['x', '', 'f'], "
    "'outputs': ['', 'y'], 'attributes': {'a': 1, 'b': 1.0, 'c': 'nan', 'd': {'float': 'nan'}, "
    "'e': [], 'f': {'floats': []}, 'g': {'strings': []}, 'h': [1.0, 'inf'], 'i': ['1'], "
    "'j': {'floats': ['inf']}, 'k': {'int': '9007199254740993'}, "
    "'l': {'ints': ['9223372036854775807']}, 'm': {'type': {'type': 'int8', 'shape': []}}, "
    "'n': {'tensor': {'type': 'bool', 'shape': [], 'values': [true]}}}},\n"
    "    {'op': 'B', 'outputs': ['z'], 'attributes': {'body': {'graph': {\n"
    "      'name': 'inner',\n"
    "      'inputs': [],\n"
    "      'outputs': [\n"
    "        {'name': 'y'}\n"
    "      ],\n"
    "      'nodes': []\n"
    "    }}}}\n"
    "  ]\n"
    "}\n";

static lks_model *through(lks_model *model, const char *path)
{
    assert_ok(lks_model_save(model, path, &err), err);
    lks_model_free(model);
    assert_ok(lks_model_load(path, &model, &err), err);
    return model;
}

static void everything_survives_both_formats(void **)
{
    lks_model *model = through(through(model_from_text("%s", everything), "m.ONNX"), "m.json");
    char *text = scratch_read("m.json", nullptr);
    for (char *quote = text; (quote = strchr(quote, '"'));)
        *quote = '\'';
    assert_string_equal(text, everything);
    free(text);
    assert_refused(lks_model_save(model, "m.txt", &err), err, LKS_INVALID, ".onnx or .json");
    lks_model_free(model);
}

static void attribute_kinds_follow_the_spelling(void **)
{
    lks_model *model = model_from_text(
        "\xef\xbb\xbf\r\n{'lockstep':1,\r\n'opset':9,'comment':'1.5 {','nodes':[{'op':'A',"
        "'attributes':{'a':9007199254740993,'b':1e2,'c':[1,2.5],'d':true,'e':16777217.000000001}}]}"
        "\r\n");
    const struct attr *attrs = model->graph.nodes->attrs;
    assert_true(attrs[0].kind == ATTR_INT && attrs[0].i == 9007199254740993);
    assert_true(attrs[1].kind == ATTR_FLOAT && attrs[1].f == 100);
    assert_true(attrs[2].kind == ATTR_FLOATS && attrs[2].count == 2 && attrs[2].floats[0] == 1);
    assert_true(attrs[3].kind == ATTR_INT && attrs[3].i == 1);
    /* By way of a double it would round twice, to 16777216. */
    assert_true(attrs[4].f == 16777218.0f);
    lks_model_free(model);
}

#define NODE(fields) "'nodes':[\n{'op':'A'," fields "}]"
#define WEIGHT(fields) "'weights':[\n{'name':'w'," fields "}]"
#define INT8S(fields) WEIGHT("'type':'int8','shape':[2]," fields)

static void mistakes_are_named_with_their_line(void **)
{
    static const char *const cases[][2] = {
        {NODE("'input':[]"), "line 3: unknown key \"input\""},
        {NODE("'op':'B'"), "line 3: the key \"op\" appears twice"},
        {NODE("'inputs':[null]"), "line 3: \"inputs\" must list names"},
        {NODE("'attributes':{'a':[1,[2]]}"), "line 3: attribute \"a\" of A: expected one int64"},
        {NODE("'attributes':{'a':{'tensr':1}}"), "one key among: tensor"},
        {NODE("'attributes':{'a':9223372036854775808}"), "not a value of type int64"},
        {NODE("'attributes':{'a':1e39}"), "not a value of type float32"},
        {NODE("'attributes':{'a':1,'a':2}"), "given twice"},
        {NODE("'inputs':['q']"), "defines the value 'q'"},
        {NODE("'name':'a\\u0000b'"), "NUL"},
        {NODE(""), "line 3, column"},
        {"'nodes':[]} x", "line 2, column 13"},
        {"'nodes':[] , \n", "comma may not follow"},
        {"'nodes':[1,]", "comma may not follow"},
        {"'nodes':[] // none\n", "no comments"},
        {"/* none */ 'nodes':[]", "no comments"},
        {INT8S("'values':[NaN]"), "in quotes"},
        {INT8S("'values':[-Infinity]"), "in quotes"},
        {"'Nodes':[]", "unknown key \"Nodes\""},
        {WEIGHT("'type':'float','shape':[]"), "line 3: unknown type \"float\""},
        {WEIGHT("'type':'int8','values':[1]"), "\"shape\" is missing"},
        {INT8S("'values':[1,2,3]"), "int8[2] needs a flat list of 2 values, not 3"},
        {INT8S("'values':[1,128]"), "128 is not a value of type int8"},
        {INT8S("'values':[1,0.5]"), "0.5 is not a value of type int8"},
        {INT8S("'values':[1],'seed':1"), "just one of"},
        {INT8S("'seed':1"), "needs a \"range\""},
        {INT8S("'seed':1,'range':[0,200]"), "range of int8 values"},
        {INT8S("'seed':1,'range':[2,1]"), "ascending"},
        {INT8S("'base64':'AAAAAAAA'"), "needs 4 characters"},
        {INT8S("'base64':'A*A='"), "damaged"},
    };
    lks_model *model;
    for (int i = 0; i < COUNT_OF(cases); i++) {
        char text[256];
        snprintf(text, sizeof text, "{'lockstep':1,'opset':17,\n%s}", cases[i][0]);
        assert_refused(model_try_text(text, &model, &err), err, LKS_INVALID, cases[i][1]);
    }
    assert_refused(model_try_text("{'lockstep':2,'new':1}", &model, &err), err, LKS_UNSUPPORTED,
                   "version 2");
    assert_refused(model_try_text("{'lockstep':1}", &model, &err), err, LKS_INVALID, "\"opset\"");
    assert_refused(model_try_text("{'lockstep':1,'opset':17," WEIGHT(
                                      "'type':'int8','shape':[1e12],'values':[0]") "}",
                                  &model, &err),
                   err, LKS_LIMIT, "generated elements");
}

static void seeds_give_splitmix64(void **)
{
    /* From 0 it gives e220a8397b1dcdaf, 6e789e6aa1b965f4 and 06c45d188009454f. */
    lks_tensor t = tensor_from_text("{'type':'uint8','shape':[3],'seed':0,'range':[0,255]}");
    expect_tensor(&t, "{'type':'uint8','shape':[3],'values':[175,244,79]}");
    t = tensor_from_text("{'type':'float64','shape':[],'seed':0,'range':[0,1]}");
    assert_true(tensor_double(&t, 0) == 0x0.e220a8397b1dc8p0);
    lks_tensor_free(&t);
    t = tensor_from_text("{'type':'float32','shape':[5000],'values':[0.1]}");
    assert_true(tensor_double(&t, 0) == 0.1f && tensor_double(&t, 4999) == 0.1f);
    lks_tensor_free(&t);
}

static void numbers_are_short_in_any_rounding_mode(void **)
{
    fesetround(FE_UPWARD);
    struct number_text tenth = float_text(0.1f);
    fesetround(FE_TONEAREST);
    assert_string_equal(tenth.text, "0.1");
    assert_string_equal(float_text(100).text, "100.0");
    assert_string_equal(float_text(16777216).text, "16777216.0");
    assert_string_equal(float_text(1e20f).text, "1e+20");
    assert_string_equal(double_text(0.1f).text, "0.10000000149011612");
    assert_string_equal(double_text(-0x1p-1074).text, "-5e-324");
}

static void base64_matches_rfc_4648(void **)
{
    static const char *const vectors[] = {"Zg==", "Zm8=", "Zm9v", "Zm9vYg==", "Zm9vYmE="};
    for (size_t size = 1; size <= 5; size++) {
        char text[16] = "", bytes[8];
        FILE *out = fmemopen(text, sizeof text, "w");
        base64_write(out, "foobar", size);
        fclose(out);
        assert_string_equal(text, vectors[size - 1]);
        assert_true(base64_decode(text, bytes, size));
        assert_memory_equal(bytes, "foobar", size);
    }
}

static void any_bits_of_any_type_survive(void **)
{
    struct random random = {1};
    for (lks_dtype dtype = 0; dtype < DTYPE_COUNT; dtype++) {
        for (int64_t count = 0; dtype_in(dtype, ANY_TYPE) && count < 2000;
             count = 40 * count + 25) {
            uint64_t bytes[2000];
            for (int i = 0; i < COUNT_OF(bytes); i++)
                bytes[i] = random_next(&random);
            struct weight weight = {"", {dtype, 2, {1, count}}, .bytes = bytes};
            lks_tensor t;
            assert_ok(weight_load(&weight, nullptr, &t, &err), err);
            assert_string_equal(weight_digest(&weight).text, tensor_digest(&t).text);
            char *text = tensor_to_json(&t);
            expect_tensor(&t, text);
            free(text);
        }
    }
}

static void a_tensor_digest_is_xxh3_of_its_description(void **)
{
    const struct {
        int64_t kind, dtype, rank, length;
        uint32_t elements[2];
    } described = {0, 1, 1, 2, {0x80000000, 0xffffffff}};
    XXH128_hash_t hash = XXH3_128bits(&described, sizeof described);
    char expected[33];
    snprintf(expected, sizeof expected, "%016llx%016llx", (unsigned long long)hash.high64,
             (unsigned long long)hash.low64);
    lks_tensor t = {LKS_FLOAT32, 1, {2}, (float[]){-0.0f, NAN}};
    assert_string_equal(tensor_digest(&t).text, expected);
    t.data = (uint32_t[]){0x80000000, 0xff800001};
    assert_string_equal(tensor_digest(&t).text, expected);
    t.data = (float[]){0, NAN};
    assert_string_not_equal(tensor_digest(&t).text, expected);
}

static void a_model_digest_sees_each_change_of_meaning(void **)
{
    static const char *const edits[][2] = {
        {"21", "20"},
        {"[2, 'n'", "[3, 'n'"},
        {"-0.0", " 0.0"},
        {"7, -1", "7, -2"},
        {"'op': 'A", "'op': 'C"},
        {"'', 'f'", "'f', ''"},
        {"'b': 1.0", "'b': 1  "},
        {"['1']", "['2']"},
        {"int8", "bool"},
        {"{'name': 'y'}", "{'name': 'x'}"},
    };
    lks_model *model = model_from_text("%s", everything);
    struct digest original = model_digest(model);
    lks_model_free(model);
    for (int i = 0; i < COUNT_OF(edits); i++) {
        char text[sizeof everything];
        memcpy(text, everything, sizeof text);
        memcpy(strstr(text, edits[i][0]), edits[i][1], strlen(edits[i][0]));
        model = model_from_text("%s", text);
        assert_string_not_equal(model_digest(model).text, original.text);
        lks_model_free(model);
    }
}

static void seeded_weights_keep_their_digest_in_external_data(void **)
{
    lks_model *model = model_from_text(
        "{'lockstep':1,'opset':21,'outputs':['a'],'weights':["
        "{'name':'a','type':'float32','shape':[5001],'seed':'18446744073709551615','range':[-1,1]},"
        "{'name':'b','type':'int4','shape':[4099],'seed':2,'range':[-8,7]},"
        "{'name':'c','type':'int64','shape':[2],'seed':3,'range':[0,9]}]}");
    struct digest original = model_digest(model);
    model = through(model, "seeds.json");
    assert_true(model->graph.weights->is_seeded);
    assert_ok(onnx_save_model(model, "big.onnx", 10000, &err), err);
    lks_model_free(model);
    size_t size;
    free(scratch_read("big.onnx.data", &size));
    assert_int_equal(size, 5 * 4096 + 2050);
    assert_ok(lks_model_load("big.onnx", &model, &err), err);
    model = through(through(model, "literal.json"), "big.onnx");
    assert_string_equal(model_digest(model).text, original.text);
    lks_model_free(model);
}

static void a_node_of_another_opset_is_not_written_as_onnx(void **)
{
    lks_model *model = model_from_text("{'lockstep':1,'opset':17,'nodes':[{'op':'A','opset':11}]}");
    model = through(model, "m.json");
    assert_int_equal(model->graph.nodes->opset, 11);
    assert_refused(lks_model_save(model, "m.onnx", &err), err, LKS_UNSUPPORTED, "opset 11");
    assert_int_equal(scratch_count("."), 1);
    lks_model_free(model);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(everything_survives_both_formats),
        cmocka_unit_test(attribute_kinds_follow_the_spelling),
        cmocka_unit_test(mistakes_are_named_with_their_line),
        cmocka_unit_test(seeds_give_splitmix64),
        cmocka_unit_test(numbers_are_short_in_any_rounding_mode),
        cmocka_unit_test(base64_matches_rfc_4648),
        cmocka_unit_test(any_bits_of_any_type_survive),
        cmocka_unit_test(a_tensor_digest_is_xxh3_of_its_description),
        cmocka_unit_test(a_model_digest_sees_each_change_of_meaning),
        scratch_test(seeded_weights_keep_their_digest_in_external_data),
        scratch_test(a_node_of_another_opset_is_not_written_as_onnx),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
