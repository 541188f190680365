/* The ONNX reader, on bytes assembled from the field numbers of onnx.proto. */
#include "lockstep/ref.h"
#include "model/files/load.h"
#include "model/formats/digest.h"
#include "model/integers.h"
#include "model/limits.h"
#include "tests/support/expect.h"
#include "tests/support/models.h"
#include "tests/support/protobuf.h"
#include "tests/support/scratch.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Takes the fields of the graph, and more of the model's. */
#define MODEL "1:8 7{%s} 8{2:17} %s"
#define WEIGHT_W(fields) "5{8'w' " fields "} 12{1'w'}"
#define FLOAT_X "11{1'x' 2{1{1:1 2{}}}} "

static lks_error err;
static struct assembly file;

static lks_status parse(const char *graph, const char *more, lks_model **model)
{
    file = assemble(MODEL, graph, more);
    return lks_model_parse(file.bytes, file.size, model, &err);
}

static void expect_refusal(const char *graph, const char *more, lks_status status,
                           const char *words)
{
    lks_model *model;
    assert_refused(parse(graph, more, &model), err, status, words);
    assert_null(model);
}

static void expect_first_weight(lks_model *model, const char *expected)
{
    lks_tensor values;
    assert_ok(weight_load(model->graph.weights, nullptr, &values, &err), err);
    expect_tensor(&values, expected);
    lks_model_free(model);
}

static void expect_weight(const char *fields, const char *expected)
{
    lks_model *model;
    file = assemble("7{" WEIGHT_W("%s") "} 8{2:17}", fields);
    assert_ok(lks_model_parse(file.bytes, file.size, &model, &err), err);
    expect_first_weight(model, expected);
}

static void every_encoding_of_a_tensor_reads_alike(void **)
{
    static const char *const encodings[] = {
        "1:1 1:3 2:1 9<0000803f000000c000000080>",
        "1{0:1 0:3} 2:1 4{0f1 0f-2 0f-0}",
        "1:1 1{0:3} 2:1 4f1 4f-2 4f-0",
        "4{0f1} 1:1 4{} 2:7 4f-2 1:3 2:1 4{0f-0} 9''",
        "1:1 1:3 2:1 9<00> 12'doc' 99:5 100d1 101f1 102{1:1} 14:0 9<0000803f000000c000000080>",
    };
    for (int i = 0; i < COUNT_OF(encodings); i++)
        expect_weight(encodings[i], "{'type':'float32','shape':[1,3],'values':[1,-2,-0.0]}");
}

static void typed_fields_hold_each_type(void **)
{
    static const char *const cases[][2] = {
        {"2:2 5{0:255 0:1}", "'uint8','values':[255,1]"},
        {"2:3 5:-128 5:127", "'int8','values':[-128,127]"},
        {"2:4 5{0:65535 0:1}", "'uint16','values':[65535,1]"},
        {"2:5 5{0:-32768 0:1}", "'int16','values':[-32768,1]"},
        {"2:6 5{0:-2147483648 0:4294967295}", "'int32','values':[-2147483648,-1]"},
        {"2:7 7:-9223372036854775807 7:1", "'int64','values':[-9223372036854775807,1]"},
        {"2:9 5{0:1 0:0}", "'bool','values':[true,false]"},
        {"2:9 9<ff00>", "'bool','values':[true,false]"},
        {"2:10 5{0:15360 0:49152}", "'float16','values':[1,-2]"},
        {"2:11 10d0.1 10{0d-2}", "'float64','values':[0.1,-2]"},
        {"2:12 11{0:4294967295 0:1}", "'uint32','values':[4294967295,1]"},
        {"2:13 11:18446744073709551615 11:1", "'uint64','values':[18446744073709551615,1]"},
        {"2:16 5{0:16256 0:49152}", "'bfloat16','values':[1,-2]"},
        {"2:17 5{0:56 0:192}", "'float8e4m3fn','values':[1,-2]"},
        {"2:21 5:241", "'uint4','values':[1,15]"},
        {"2:22 9<81>", "'int4','values':[1,-8]"},
        {"2:23 5:194", "'float4e2m1','values':[1,-2]"},
        {"2:26 5:9", "'int2','values':[1,-2]"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        char fields[128], expected[128];
        snprintf(fields, sizeof fields, "1:2 %s", cases[i][0]);
        snprintf(expected, sizeof expected, "{'shape':[2],'type':%s}", cases[i][1]);
        expect_weight(fields, expected);
    }
    expect_weight("1:0 1:3 2:1", "{'type':'float32','shape':[0,3],'values':[]}");
}

static void raw_data_is_not_copied(void **)
{
    lks_model *model;
    assert_ok(parse(WEIGHT_W("1:4 2:2 9'abcd'"), "", &model), err);
    assert_ptr_equal(model->graph.weights->bytes, memmem(file.bytes, file.size, "abcd", 4));
    lks_model_free(model);
}

static void bad_tensors_are_refused(void **)
{
    expect_refusal(WEIGHT_W("1:2 2:1 9<00000000>"), "", LKS_INVALID,
                   "tensor 'w': float32[2] needs 8 bytes of data, but has 4");
    expect_refusal(WEIGHT_W("1:1099511627776 2:7 7:1"), "", LKS_INVALID, "but has 8");
    expect_refusal(WEIGHT_W("1:2 2:7 5:1 5:2"), "", LKS_INVALID, "but has 0");
    expect_refusal(WEIGHT_W("1:-1 2:1"), "", LKS_INVALID, "negative dimension");
    expect_refusal(WEIGHT_W("1:4294967296 1:4294967296 2:1"), "", LKS_LIMIT, "2^48");
    expect_refusal(WEIGHT_W("1<01010101010101010101010101> 2:1"), "", LKS_LIMIT, "12 dimensions");
    expect_refusal(WEIGHT_W("1<ffffffffffffffffffffff01> 2:1"), "", LKS_INVALID, "64 bits");
    expect_refusal(WEIGHT_W("2:99"), "", LKS_UNSUPPORTED, "element type 99");
    expect_refusal(WEIGHT_W("4f1"), "", LKS_INVALID, "no element type");
    expect_refusal(WEIGHT_W("2:1 4<000000>"), "", LKS_INVALID, "field 4 is malformed");
}

static void strings_load_and_are_refused_by_name(void **)
{
    lks_model *model;
    lks_ref *ref;
    assert_ok(parse("5{8'w' 1:1 2:8 6'a'} 1{1'w' 2'y' 4'Identity'} 12{1'y'}", "", &model), err);
    assert_int_equal(model->graph.weights->shape.dtype, LKS_STRING);
    assert_refused(lks_ref_create(model, 0, &ref, &err), err, LKS_UNSUPPORTED, "string");
    assert_refused(lks_model_save(model, "m.json", &err), err, LKS_UNSUPPORTED, "string");
    lks_model_free(model);
}

#define SPARSE(indices) "15{1{8'w' 1:2 2:3 5:7 5:-9} 2{2:7 " indices "} 3:2 3:3} 12{1'w'}"

static void sparse_tensors_become_dense(void **)
{
    const char *dense = "{'type':'int8','shape':[2,3],'values':[0,7,0,0,0,-9]}";
    lks_model *model;
    assert_ok(parse(SPARSE("1:2 7:1 7:5"), "", &model), err);
    expect_first_weight(model, dense);
    assert_ok(parse(SPARSE("1:2 1:2 7{0:0 0:1 0:1 0:2}"), "", &model), err);
    expect_first_weight(model, dense);
    expect_refusal(SPARSE("1:2 7:1 7:6"), "", LKS_INVALID, "index 6 is outside int8[2,3]");
    expect_refusal(SPARSE("1:2 1:2 7{0:0 0:3 0:1 0:2}"), "", LKS_INVALID, "index 3");
    expect_refusal(SPARSE("1:1 7:1"), "", LKS_INVALID, "do not fit");
    expect_refusal("15{1{8'w' 1:0 2:1} 3:1000000000}", "", LKS_LIMIT, "sparse tensor would take");
}

/* The model is the one that this JSON spells, from "inputs" on. */
static void expect_graph(const char *graph, const char *more, const char *json)
{
    lks_model *model, *expected = model_from_text("{'lockstep':1, 'opset':17, %s}", json);
    assert_ok(parse(graph, more, &model), err);
    assert_string_equal(model_digest(model).text, model_digest(expected).text);
    lks_model_free(model);
    lks_model_free(expected);
}

static void attributes_read_with_and_without_their_type(void **)
{
    const char *json = "'nodes':[{'op':'A', 'outputs':['y'], 'attributes':{'f':0.0, 'i':-3, "
                       "'s':'same', 'fs':[1.0,2], 'is':[1,-1], 'ss':['a',''], 'none':[], "
                       "'value':{'tensor':{'type':'int64','shape':[2],'values':[0,4]}}}}]";
    expect_graph("1{2'y' 4'A' 7'ai.onnx' 5{1'f' 20:1} 5{1'i' 3:-3 2f9 20:2} 5{1's' 4'same' 20:3}"
                 "5{1'fs' 7{0f1 0f2} 20:6} 5{1'is' 8{0:1 0:-1} 20:7} 5{1'ss' 9'a' 9'' 20:8}"
                 "5{1'none' 20:7} 5{1'sparse_value' 20:11 22{1{1:1 2:7 7:4} 2{1:1 2:7 7:1} 3:2}}}",
                 "", json);
    expect_graph("1{2'y' 4'A' 5{1'i' 3:-3} 5{1'f' 2f0} 5{1's' 4'same'} 5{1'fs' 7f1 7f2} 5{1'none'}"
                 "5{1'is' 8:1 8:-1} 5{1'ss' 9'a' 9''} 5{1'value' 5{1:2 2:7} 5{7:0 7:4}}}",
                 "", json);
    expect_refusal("1{3'n' 4'A' 5{1'a' 3:1} 5{1'a' 3:2}}", "", LKS_INVALID,
                   "node 'n' (A): the attribute 'a' is given twice");
    expect_refusal("1{4'A' 5{1'a' 20:10}}", "", LKS_UNSUPPORTED, "attribute type 10");
    expect_refusal("1{4'A' 5{1'a' 21'b'}}", "", LKS_INVALID, "outside a function");
    expect_refusal("1{2<610062> 4'A'}", "", LKS_UNSUPPORTED, "NUL");
}

static void declared_types_are_kept(void **)
{
    lks_model *model;
    assert_ok(parse("11{1'a' 2{1{1:10 2{1{1:2} 1{2'n'} 1{} 1{1:-1} 1{2'?'} 1{1:0}}}}}"
                    "11{1'b' 2{9{1{4{1{1{1:7}}}}}}} 11{1'c' 2{1{1:9 2{}}}} 12{1'a' 2{5{}}}",
                    "", &model),
              err);
    assert_string_equal(type_text(lks_model_input_type(model, 0)).text, "float16[2,n,?,?,?,0]");
    assert_string_equal(type_text(lks_model_input_type(model, 1)).text,
                        "optional sequence of int64[...]");
    assert_string_equal(type_text(lks_model_input_type(model, 2)).text, "bool[]");
    lks_model_free(model);
    expect_refusal("11{1'm' 2{5{}}}", "", LKS_UNSUPPORTED, "input 'm': maps");
}

static void subgraphs_nest_up_to_the_limit(void **)
{
    char graph[4096] = "", inner[2048];
    for (int depth = 1; depth <= MAX_NESTING + 1; depth++) {
        lks_model *model;
        snprintf(inner, sizeof inner, "%.2000s", graph);
        snprintf(graph, sizeof graph, "1{4'If' 5{1'g' 6{%s}}}", inner);
        assert_int_equal(parse(graph, "", &model), depth <= MAX_NESTING ? LKS_OK : LKS_LIMIT);
        lks_model_free(model);
    }
    assert_contains(err.message, "subgraphs nest deeper");
}

#define JSON_X "'inputs':[{'name':'x','type':'float32','shape':[]}], "
#define LEAKY                                                                                      \
    "25{1'F' 10'd' 4'a' 5'b' 11{1'slope' 2f0.5} 9{2:16}"                                           \
    "7{1'a' 2't' 4'LeakyRelu' 5{1'alpha' 21'slope'} 5{1'other' 21'unset'}} 7{1't' 2'b' 4'Neg'}}"

static void functions_are_inlined_with_their_attributes(void **)
{
    expect_graph(FLOAT_X "1{1'x' 2't@1' 4'F' 7'd'} 1{1't@1' 2'y' 4'G' 7'd' 5{1'k' 2f2}} 12{1'y'}",
                 LEAKY "25{1'G' 10'd' 4'p' 5'q' 7{1'p' 2'q' 4'F' 7'd' 5{1'slope' 21'k'}}}",
                 JSON_X "'outputs':['y'], 'nodes':["
                        "{'op':'LeakyRelu', 'opset':16, 'inputs':['x'], 'outputs':['t@1\\u0027'],"
                        " 'attributes':{'alpha':0.5}},"
                        "{'op':'Neg', 'opset':16, 'inputs':['t@1\\u0027'], 'outputs':['t@1']},"
                        "{'op':'LeakyRelu', 'opset':16, 'inputs':['t@1'], 'outputs':['t@3'],"
                        " 'attributes':{'alpha':2.0}},"
                        "{'op':'Neg', 'opset':16, 'inputs':['t@3'], 'outputs':['y']}]");
}

static void functions_bind_overloads_absent_ports_and_subgraphs(void **)
{
    expect_graph(FLOAT_X "1{1'x' 2'same' 2'' 2'y' 4'F' 8'two' 5{1'g' 6{12{1'x'}}}} 12{1'y'}",
                 "25{1'F' 13'one'}"
                 "25{1'F' 13'two' 4'x' 4'low' 5'x' 5'unused' 5'b' 7{1'x' 1'low' 2'unused' 4'Clip'}"
                 "7{2'b' 4'If' 5{1'given' 21'g'} 5{1'own' 6{11{1'low'} 12{1'low'} 12{1'x'}}}}}",
                 JSON_X "'outputs':['y'], 'nodes':["
                        "{'op':'Identity', 'inputs':['x'], 'outputs':['same']},"
                        "{'op':'Clip', 'inputs':['x'], 'outputs':['unused@1']},"
                        "{'op':'If', 'outputs':['y'], 'attributes':{"
                        "'given':{'graph':{'outputs':['x']}},"
                        "'own':{'graph':{'inputs':['low@1'], 'outputs':['low@1','x']}}}}]");
}

static void functions_cannot_recurse_or_explode(void **)
{
    expect_refusal("1{4'F'}", "25{1'F' 7{4'G'}} 25{1'G' 7{4'F'}}", LKS_INVALID, "F calls itself");
    expect_refusal("1{4'F'}", "25{1'F'} 25{1'F'}", LKS_INVALID, "defined twice");
    expect_refusal(FLOAT_X "1{1'x' 4'F'}", "25{1'F'}", LKS_INVALID, "too many inputs");
    expect_refusal("1{4'F'}", "25{1'F' 11{1'g' 6{1{4'If' 5{1'b' 21'g'}}}} 7{4'If' 5{1'b' 21'g'}}}",
                   LKS_LIMIT, "subgraphs nest");
    char doubling[4096] = "";
    for (int i = 0, used = 0; i < 30; i++)
        used += snprintf(doubling + used, sizeof doubling - (size_t)used,
                         "25{1'F%d' 7{4'F%d'} 7{4'F%d'}}", i, i + 1, i + 1);
    expect_refusal("1{4'F0'}", doubling, LKS_LIMIT, "inlined functions would take");
}

static void every_truncation_is_refused(void **)
{
    file = assemble("1:8 2'maker' 7{" FLOAT_X "5{8'w' 2:1 4f1} 1{1'x' 1'w' 2'y' 4'Add'} 12{1'y'}}"
                    "8{1'ai.onnx' 2:17}");
    for (size_t size = 1; size <= file.size; size++) {
        lks_model *model;
        void *exact = malloc(size);
        lks_status status = lks_model_parse(memcpy(exact, file.bytes, size), size, &model, &err);
        if (size < file.size)
            assert_refused(status, err, LKS_INVALID, "truncated");
        else
            assert_ok(status, err);
        lks_model_free(model);
        free(exact);
    }
}

#define BYTES_OF(text) text, sizeof(text) - 1

static void other_formats_are_named(void **)
{
    static const struct {
        const char *bytes;
        size_t size;
        const char *words;
    } cases[] = {
        {BYTES_OF("version https://git-lfs.github.com/spec/v1\n"), "git lfs pull"},
        {BYTES_OF("PK\3\4\0\0"), "zip archive"},
        {BYTES_OF("\x1c\0\0\0TFL3"), "TensorFlow Lite"},
        {BYTES_OF("GGUF\3\0\0\0"), "GGUF"},
        {BYTES_OF("{\0\0\0\0\0\0\0{\"w\":"), "safetensors"},
        {BYTES_OF("// a model\n{}"), "comment"},
        {BYTES_OF("```json\n{}"), "Markdown"},
        {BYTES_OF("<!DOCTYPE html>"), "web page"},
        {BYTES_OF("\xff\xfe{\0"), "UTF-16"},
        {BYTES_OF("{\"architectures\": []}"), "not a graph"},
    };
    lks_model *model;
    for (int i = 0; i < COUNT_OF(cases); i++)
        assert_refused(lks_model_parse(cases[i].bytes, cases[i].size, &model, &err), err,
                       LKS_INVALID, cases[i].words);
}

static void write_external(const char *path, const char *location, const char *entries)
{
    file = assemble("7{5{8'w' 1:2 2:2 14:1 13{1'location' 2'%s'} %s} 12{1'w'}"
                    "5{8'v' 1:1 2:2 14:1 13{1'location' 2'./%s'}}} 8{2:17}",
                    location, entries, location);
    scratch_write(path, file.bytes, file.size);
}

#define AT_3 "13{1'offset' 2'3'} 13{1'length' 2'2'}"
#define D_AND_E "{'type':'uint8','shape':[2],'values':[100,101]}"

static void external_data_is_mapped_once(void **)
{
    lks_model *model;
    scratch_write("m/sub dir/w.bin", "abcdef", 6);
    write_external("m/model.onnx", "sub dir/w.bin", AT_3);
    assert_ok(lks_model_load("m/model.onnx", &model, &err), err);
    assert_ptr_equal(model->graph.weights[0].bytes,
                     (const char *)model->graph.weights[1].bytes + 3);
    expect_first_weight(model, D_AND_E);
    assert_refused(lks_model_parse(file.bytes, file.size, &model, &err), err, LKS_INVALID,
                   "loaded by its path");

    static const char *const faults[][2] = {
        {"13{1'offset' 2'5'}", "w.bin is truncated"},
        {"13{1'offset' 2'18446744073709551615'}", "w.bin is truncated"},
        {"13{1'offset' 2'-1'}", "has the offset '-1'"},
        {"13{1'length' 2'3'}", "needs 2 bytes of data, but has 3"},
        {"13{1'location' 2'gone.bin'}", "gone.bin: No such file"},
        {"13{1'location' 2'sub dir'}", "is a folder"},
        {"13{1'location' 2'pointer'}", "git lfs pull"},
    };
    scratch_write("m/pointer", BYTES_OF("version https://git-lfs.github.com/spec/v1\n"));
    for (int i = 0; i < COUNT_OF(faults); i++) {
        write_external("m/model.onnx", "sub dir/w.bin", faults[i][0]);
        assert_refused(lks_model_load("m/model.onnx", &model, &err), err, LKS_INVALID,
                       faults[i][1]);
    }
}

static void external_data_follows_a_cache_of_links(void **)
{
    lks_model *model;
    scratch_write("blobs/2222", "abcdef", 6);
    write_external("blobs/1111", "model.data", AT_3);
    scratch_write("snapshots/main/config.json", "{}", 2);
    assert_int_equal(symlink("../../blobs/1111", "snapshots/main/model.onnx"), 0);
    assert_int_equal(symlink("../../blobs/2222", "snapshots/main/model.data"), 0);
    assert_ok(lks_model_load("snapshots/main/model.onnx", &model, &err), err);
    expect_first_weight(model, D_AND_E);

    write_external("blobs/3333", "2222", AT_3);
    assert_int_equal(symlink("blobs/3333", "alone.onnx"), 0);
    assert_ok(lks_model_load("alone.onnx", &model, &err), err);
    expect_first_weight(model, D_AND_E);
}

static void external_data_cannot_leave_the_folder(void **)
{
    lks_model *model;
    scratch_write("model2/other", "abcdef", 6);
    scratch_write("model/sub/x", "x", 1);
    assert_int_equal(symlink("../model2/other", "model/file") | symlink("../model2", "model/dir"),
                     0);
    static const char *const escapes[] = {"../model2/other", "sub/../../model2/other", "file",
                                          "dir/other"};
    for (int i = 0; i < COUNT_OF(escapes); i++) {
        write_external("model/m.onnx", escapes[i], AT_3);
        assert_refused(lks_model_load("model/m.onnx", &model, &err), err, LKS_INVALID, "outside");
    }
    char *absolute = realpath("model2/other", nullptr);
    write_external("model/m.onnx", absolute, AT_3);
    free(absolute);
    assert_refused(lks_model_load("model/m.onnx", &model, &err), err, LKS_INVALID, "relative path");
}

static void expect_pb(const char *fields, lks_type type, const char *expected)
{
    lks_tensor value;
    file = assemble("%s", fields);
    scratch_write("value.pb", file.bytes, file.size);
    assert_ok(tensor_load_pb("value.pb", &type, &value, &err), err);
    expect_tensor(&value, expected);
}

static void pb_files_hold_tensors_sequences_and_optionals(void **)
{
#define FIVE "{'type':'int64','shape':[],'values':[5]}"
    const lks_type sequence = {.sequence = true}, optional = {.optional = true};
    expect_pb("2:7 7:5", (lks_type){LKS_FLOAT32}, FIVE);
    expect_pb("1's' 2:1 3{2:7 7:5} 3{2:7 7:5}", sequence,
              "{'type':'int64','items':[" FIVE "," FIVE "]}");
    expect_pb("2:1", sequence, "{'type':'int64','items':[]}");
    expect_pb("2:1 3{2:7 7:5}", optional, FIVE);
    expect_pb("2:3 5{2:1 3{2:7 7:5}}", optional, "{'type':'int64','items':[" FIVE "]}");
    expect_pb("1'o' 2:0", optional, "{'none':true}");
    expect_pb("2:1 9<0000803f>", optional, "{'type':'float32','shape':[],'values':[1]}");
    expect_pb("2:1 4f1", optional, "{'type':'float32','shape':[],'values':[1]}");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_encoding_of_a_tensor_reads_alike),
        cmocka_unit_test(typed_fields_hold_each_type),
        cmocka_unit_test(raw_data_is_not_copied),
        cmocka_unit_test(bad_tensors_are_refused),
        scratch_test(strings_load_and_are_refused_by_name),
        cmocka_unit_test(sparse_tensors_become_dense),
        cmocka_unit_test(attributes_read_with_and_without_their_type),
        cmocka_unit_test(declared_types_are_kept),
        cmocka_unit_test(subgraphs_nest_up_to_the_limit),
        cmocka_unit_test(functions_are_inlined_with_their_attributes),
        cmocka_unit_test(functions_bind_overloads_absent_ports_and_subgraphs),
        cmocka_unit_test(functions_cannot_recurse_or_explode),
        cmocka_unit_test(every_truncation_is_refused),
        cmocka_unit_test(other_formats_are_named),
        scratch_test(external_data_is_mapped_once),
        scratch_test(external_data_follows_a_cache_of_links),
        scratch_test(external_data_cannot_leave_the_folder),
        scratch_test(pb_files_hold_tensors_sequences_and_optionals),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
