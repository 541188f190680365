/* Tensors in .npy and .pb files, and their conversion to an input's type. */
#include "model/files/load.h"
#include "model/files/save.h"
#include "model/formats/digest.h"
#include "model/integers.h"
#include "tests/support/expect.h"
#include "tests/support/models.h"
#include "tests/support/scratch.h"

#include <stdio.h>
#include <stdlib.h>

#define DATA(text) text, sizeof(text) - 1
#define HEADER(descr, order, shape)                                                                \
    "{'descr': '" descr "', 'fortran_order': " order ", 'shape': " shape ", }  \n"

static lks_error err;
static lks_tensor got;

static lks_status parse_npy(int version, const char *header, const char *data, size_t size,
                            lks_dtype dtype)
{
    char file[512] = {'\x93', 'N', 'U', 'M', 'P', 'Y', (char)version, 0, (char)strlen(header)};
    char *end = mempcpy(stpcpy(file + (version == 1 ? 10 : 12), header), data, size);
    return tensor_parse(file, (size_t)(end - file), &(lks_type){dtype, -1}, &got, &err);
}

static void every_spelling_of_an_array_reads_alike(void **)
{
    static const struct {
        const char *header, *data;
        size_t size;
    } files[] = {
        {HEADER("<i2", "False", "(2, 3)"), DATA("\1\0\2\0\3\0\4\0\5\0\xfe\xff")},
        {HEADER(">i2", "False", "(2, 3)"), DATA("\0\1\0\2\0\3\0\4\0\5\xff\xfe")},
        {HEADER(">i2", "True", "(2L, 3L)"), DATA("\0\1\0\4\0\2\0\5\0\3\xff\xfe")},
        {"{\"shape\":(2,3,),\"fortran_order\":False,\"descr\":\"|i1\"}", DATA("\1\2\3\4\5\xfe")},
    };
    for (int version = 1; version <= 3; version++) {
        for (int i = 0; i < COUNT_OF(files); i++) {
            assert_ok(parse_npy(version, files[i].header, files[i].data, files[i].size, LKS_INT16),
                      err);
            expect_tensor(&got, "{'type':'int16','shape':[2,3],'values':[1,2,3,4,5,-2]}");
        }
    }
    assert_ok(parse_npy(1, HEADER("|b1", "True", "(2, 1, 2)"), DATA("\0\xff\0\0"), 0), err);
    expect_tensor(&got, "{'type':'bool','shape':[2,1,2],'values':[0,0,1,0]}");
}

static void untyped_bytes_take_the_declared_type(void **)
{
    assert_ok(parse_npy(1, HEADER("<V2", "False", "()"), DATA("\x80\x3f"), LKS_BFLOAT16), err);
    expect_tensor(&got, "{'type':'bfloat16','shape':[],'values':[1]}");
    assert_ok(parse_npy(1, HEADER("|V1", "False", "(1,)"), DATA("\x0f"), LKS_INT4), err);
    expect_tensor(&got, "{'type':'int4','shape':[1],'values':[-1]}");
    assert_refused(parse_npy(1, HEADER("<V2", "False", "()"), DATA("ab"), LKS_FLOAT16), err,
                   LKS_INVALID, "untyped bytes");
    assert_refused(parse_npy(1, HEADER("<u2", "False", "()"), DATA("\x80\x3f"), LKS_BFLOAT16), err,
                   LKS_INVALID, "the values or the bits");
}

static void bad_arrays_are_refused(void **)
{
    static const struct {
        const char *header;
        lks_status status;
        const char *words;
    } cases[] = {
        {HEADER("<f4", "False", "(1000000000000,)"), LKS_INVALID, "is truncated"},
        {HEADER("|u1", "False", "(3,)"), LKS_INVALID, "more than one array"},
        {HEADER("<f4", "False", "(-1,)"), LKS_INVALID, "header is damaged"},
        {HEADER("<f4", "False", "(99999999999999999999,)"), LKS_INVALID, "header is damaged"},
        {HEADER("<f4", "False", "(4294967296, 4294967296)"), LKS_LIMIT, "2^48"},
        {HEADER("<f4", "False", "(1,1,1,1,1,1,1,1,1,1,1,1,1,1)"), LKS_LIMIT, "12 dimensions"},
        {HEADER("|O", "False", "()"), LKS_UNSUPPORTED, "pickled"},
        {HEADER("<c8", "False", "()"), LKS_UNSUPPORTED, "'<c8'"},
        {"{'descr': [('a', '<f4')]}", LKS_UNSUPPORTED, "records"},
        {"{'descr': '<f4'}", LKS_INVALID, "header is damaged"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++)
        assert_refused(parse_npy(1, cases[i].header, DATA("abcd"), 0), err, cases[i].status,
                       cases[i].words);
    assert_refused(parse_npy(4, "{}", DATA("abcd"), 0), err, LKS_UNSUPPORTED, "version 4");
    scratch_write("a.csv", DATA("1,2,3\n"));
    assert_refused(lks_tensor_load("a.csv", nullptr, &got, &err), err, LKS_INVALID,
                   "nor is it a .npy");
}

static void npy_is_written_as_numpy_writes_it(void **)
{
    lks_tensor t = tensor_from_text("{'type':'bfloat16','shape':[1],'values':[-2]}");
    assert_ok(lks_tensor_save(&t, "t.npy", &err), err);
    lks_tensor_free(&t);
    size_t size;
    char *file = scratch_read("t.npy", &size);
    static const char start[] =
        "\x93NUMPY\1\0\x76\0{'descr': '<f4', 'fortran_order': False, 'shape': (1,), } ";
    assert_int_equal(size, 132);
    assert_memory_equal(file, start, sizeof start - 1);
    assert_memory_equal(file + 126, " \n\0\0\0\xc0", 6);
    for (size_t cut = 0; cut < size; cut++)
        assert_int_equal(tensor_parse(file, cut, nullptr, &got, &err), LKS_INVALID);
    free(file);
}

/* `expected` is NULL if the value must be refused. */
static void expect_conversion(const char *from, const char *value, const char *to,
                              const char *expected)
{
    char text[128];
    lks_tensor t = tensor_from_text("{'type':'%s','shape':[],'values':[%s]}", from, value);
    assert_ok(lks_tensor_save(&t, "t.npy", &err), err);
    lks_tensor_free(&t);
    lks_status status = lks_tensor_load("t.npy", &(lks_type){dtype_named(to)}, &got, &err);
    if (expected) {
        assert_ok(status, err);
        snprintf(text, sizeof text, "{'type':'%s','shape':[],'values':[%s]}", to, expected);
        expect_tensor(&got, text);
    } else {
        assert_refused(status, err, LKS_INVALID, "cannot hold element 0");
    }
}

static void values_convert_only_where_nothing_is_guessed(void **)
{
    static const char *const cases[][4] = {
        {"float64", "0.1", "float32", "0.1"},
        {"float64", "'-inf'", "float16", "'-inf'"},
        {"float64", "'nan'", "float32", "'nan'"},
        {"float64", "1e39", "float32"},
        {"float32", "7", "float4e2m1"},
        {"float64", "-3", "int64", "-3"},
        {"float64", "2.5", "int64"},
        {"float64", "'nan'", "int32"},
        {"float64", "9223372036854775808", "int64"},
        {"int32", "-5", "int64", "-5"},
        {"int64", "2147483648", "int32"},
        {"int64", "-1", "uint64"},
        {"uint64", "18446744073709551615", "int64"},
        {"int64", "1", "bool", "true"},
        {"int64", "2", "bool"},
        {"uint8", "255", "float32", "255"},
        {"int32", "16777217", "float32"},
        {"int64", "9007199254740993", "float64"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++)
        expect_conversion(cases[i][0], cases[i][1], cases[i][2], cases[i][3]);
}

static void any_tensor_survives_both_formats(void **)
{
    struct random random = {7};
    uint64_t bytes[3000];
    for (lks_dtype dtype = 0; dtype < DTYPE_COUNT; dtype++) {
        for (int rank = 0; rank < 3 && dtype_in(dtype, ANY_TYPE); rank++) {
            for (int i = 0; i < COUNT_OF(bytes); i++)
                bytes[i] = random_next(&random);
            struct weight weight = {
                "", {dtype, rank, {random_between(&random, 0, 3), 999}}, .bytes = bytes};
            lks_tensor t;
            assert_ok(weight_load(&weight, nullptr, &t, &err), err);
            for (int pb = 0; pb < 2; pb++) {
                const char *path = pb ? "t.pb" : "t.NPY";
                assert_ok(lks_tensor_save(&t, path, &err), err);
                assert_ok(lks_tensor_load(path, &(lks_type){dtype, -1}, &got, &err), err);
                assert_string_equal(tensor_digest(&got).text, tensor_digest(&t).text);
                lks_tensor_free(&got);
            }
            lks_tensor_free(&t);
        }
    }
}

static void sequences_and_optionals_survive_pb(void **)
{
#define ITEM "{'type':'int4','shape':[3],'values':[1,-2,3]}"
    static const char *const values[] = {"{'type':'int4','items':[" ITEM "," ITEM "]}",
                                         "{'type':'int4','items':[]}", ITEM, "{'none':true}"};
    for (int i = 0; i < COUNT_OF(values); i++) {
        lks_tensor t = tensor_from_text("%s", values[i]);
        for (int optional = t.kind == LKS_NONE; optional < 2; optional++) {
            lks_type type = {LKS_INT4, -1, .sequence = i < 2, .optional = optional};
            assert_ok(tensor_save_pb(&t, "name", &type, "t.pb", &err), err);
            assert_ok(lks_tensor_load("t.pb", &type, &got, &err), err);
            expect_tensor(&got, values[i]);
        }
        if (t.kind != LKS_TENSOR)
            assert_refused(lks_tensor_save(&t, "t.npy", &err), err, LKS_INVALID, "use .pb");
        lks_tensor_free(&t);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_spelling_of_an_array_reads_alike),
        cmocka_unit_test(untyped_bytes_take_the_declared_type),
        scratch_test(bad_arrays_are_refused),
        scratch_test(npy_is_written_as_numpy_writes_it),
        scratch_test(values_convert_only_where_nothing_is_guessed),
        scratch_test(any_tensor_survives_both_formats),
        scratch_test(sequences_and_optionals_survive_pb),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
