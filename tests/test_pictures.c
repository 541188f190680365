/* PNG and JPEG pictures of each kind, and how they are fitted to an input. */
#include "model/files/load.h"
#include "model/formats/picture.h"
#include "model/integers.h"
#include "tests/support/expect.h"
#include "tests/support/models.h"

#include <png.h>
#include <stdio.h>
#include <stdlib.h>

#include <jpeglib.h>

static lks_error err;
static lks_tensor got;
static uint8_t file[8192];
static size_t file_size;

struct png_plan {
    int width, height, depth, colour;
    const char *rows;
    int interlace, orientation;
};

/* A big-endian TIFF header, and a directory whose one entry is the orientation. */
#define EXIF(orientation)                                                                          \
    'M', 'M', 0, 42, 0, 0, 0, 8, 0, 1, 1, 0x12, 0, 3, 0, 0, 0, 1, 0, orientation, 0, 0

static void make_png(struct png_plan plan)
{
    FILE *out = fmemopen(file, sizeof file, "w");
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, nullptr, nullptr);
    png_infop info = png_create_info_struct(png);
    png_init_io(png, out);
    png_set_IHDR(png, info, (png_uint_32)plan.width, (png_uint_32)plan.height, plan.depth,
                 plan.colour, plan.interlace, 0, 0);
    png_set_gAMA(png, info, 1.0);
    if (plan.colour == PNG_COLOR_TYPE_PALETTE) {
        png_set_PLTE(png, info, (png_color[]){{1, 2, 3}, {4, 5, 6}}, 2);
        png_set_tRNS(png, info, (png_byte[]){9}, 1, nullptr);
    }
    uint8_t exif[] = {EXIF((uint8_t)plan.orientation)};
    if (plan.orientation)
        png_set_eXIf_1(png, info, sizeof exif, exif);
    png_write_info(png, info);
    for (int passes = png_set_interlace_handling(png); plan.rows && passes > 0; passes--)
        for (int y = 0; y < plan.height; y++)
            png_write_row(png, (png_const_bytep)plan.rows + y * png_get_rowbytes(png, info));
    if (plan.rows)
        png_write_end(png, nullptr);
    else
        png_write_chunk(png, (png_const_bytep) "IDAT", nullptr, 0);
    png_destroy_write_struct(&png, &info);
    file_size = (size_t)ftell(out);
    fclose(out);
}

/* 16 wide and 8 high: a block of the first pixel, then one of the second. */
static void make_jpeg(J_COLOR_SPACE space, int channels, const char *pixels, bool progressive,
                      uint8_t orientation)
{
    FILE *out = fmemopen(file, sizeof file, "w");
    struct jpeg_error_mgr errors;
    struct jpeg_compress_struct info = {.err = jpeg_std_error(&errors)};
    jpeg_create_compress(&info);
    jpeg_stdio_dest(&info, out);
    info.image_width = 16;
    info.image_height = 8;
    info.input_components = channels;
    info.in_color_space = space;
    jpeg_set_defaults(&info);
    jpeg_set_colorspace(&info, space);
    jpeg_set_quality(&info, 100, TRUE);
    if (progressive)
        jpeg_simple_progression(&info);
    jpeg_start_compress(&info, TRUE);
    uint8_t exif[] = {'E', 'x', 'i', 'f', 0, 0, EXIF(orientation)}, row[64];
    jpeg_write_marker(&info, JPEG_APP0 + 1, exif, sizeof exif);
    for (int i = 0; i < 16 * channels; i++)
        row[i] = (uint8_t)pixels[i / (8 * channels) * channels + i % channels];
    while (info.next_scanline < info.image_height)
        jpeg_write_scanlines(&info, (JSAMPROW[]){row}, 1);
    jpeg_finish_compress(&info);
    jpeg_destroy_compress(&info);
    file_size = (size_t)ftell(out);
    fclose(out);
}

static void expect_picture(const lks_type *type, const char *dtype, const char *shape,
                           const char *values)
{
    char text[256];
    assert_ok(tensor_parse(file, file_size, type, &got, &err), err);
    snprintf(text, sizeof text, "{'type':'%s','shape':[%s],'values':[%s]}", dtype, shape, values);
    expect_tensor(&got, text);
}

#define INPUT(dtype, ...) &(lks_type){dtype, COUNT_OF(((int64_t[]){__VA_ARGS__})), {__VA_ARGS__}}

static void each_kind_of_png_gives_its_stored_samples(void **)
{
    make_png((struct png_plan){3, 1, 1, PNG_COLOR_TYPE_GRAY, "\xa0"});
    expect_picture(nullptr, "uint8", "1,3,1", "255,0,255");
    make_png((struct png_plan){2, 1, 4, PNG_COLOR_TYPE_PALETTE, "\x10"});
    expect_picture(nullptr, "uint8", "1,2,4", "4,5,6,255,1,2,3,9");
    make_png((struct png_plan){3, 3, 8, PNG_COLOR_TYPE_GRAY, "\1\2\3\4\5\6\7\10\11", 1});
    expect_picture(nullptr, "uint8", "3,3,1", "1,2,3,4,5,6,7,8,9");
    make_png((struct png_plan){1, 1, 16, PNG_COLOR_TYPE_GA, "\x33\x33\1\2"});
    expect_picture(nullptr, "uint16", "1,1,2", "13107,258");
    expect_picture(INPUT(LKS_UINT8, -1, -1, 4), "uint8", "1,1,4", "51,51,51,1");
    expect_picture(INPUT(LKS_FLOAT64, 1, 3, -1, -1), "float64", "1,3,1,1", "0.2");
}

static void a_picture_takes_the_layout_and_type_of_the_input(void **)
{
    make_png((struct png_plan){2, 1, 8, PNG_COLOR_TYPE_RGB, "\xff\0\x33\0\x66\0"});
    const char *planes = "1,0,0,0.4,0.2,0";
    expect_picture(INPUT(LKS_FLOAT32, -1, 3, -1, -1), "float32", "1,3,1,2", planes);
    expect_picture(INPUT(LKS_FLOAT32, -1, -1, -1, -1), "float32", "1,3,1,2", planes);
    expect_picture(&(lks_type){.rank = -1}, "float32", "1,3,1,2", planes);
    expect_picture(INPUT(LKS_FLOAT16, 3, -1, -1), "float16", "3,1,2", planes);
    expect_picture(INPUT(LKS_UINT8, 1, -1, -1, 4), "uint8", "1,1,2,4", "255,0,51,255,0,102,0,255");
    expect_picture(INPUT(LKS_INT8, -1, -1, 3), "int8", "1,2,3", "127,-128,-77,-128,-26,-128");
    /* 0.299 * 255 + 0.114 * 51 is 82.06, and 0.587 * 102 is 59.87. */
    expect_picture(INPUT(LKS_INT32, -1, -1), "int32", "1,2", "82,60");
    expect_picture(INPUT(LKS_UINT16, 2, 1, -1, -1), "uint16", "2,1,1,2", "21074,15420,21074,15420");
    const lks_type *misfits[] = {INPUT(LKS_FLOAT32, 1, 64, 7, 7), INPUT(LKS_FLOAT32, 9),
                                 INPUT(LKS_FLOAT32, -1, 784), INPUT(LKS_BOOL, -1, -1)};
    for (int i = 0; i < COUNT_OF(misfits); i++)
        assert_refused(tensor_parse(file, file_size, misfits[i], &got, &err), err, LKS_INVALID,
                       "a picture does not fit");
}

static void a_fixed_size_stretches_the_picture(void **)
{
    make_png((struct png_plan){2, 1, 8, PNG_COLOR_TYPE_GRAY, "\0\x50"});
    expect_picture(INPUT(LKS_UINT8, 2, 4), "uint8", "2,4", "0,20,60,80,0,20,60,80");
    /* Each half weighs its three nearest pixels 3, 3 and 1. */
    make_png((struct png_plan){1, 4, 8, PNG_COLOR_TYPE_GRAY, "\0\7\x46\x8c"});
    expect_picture(INPUT(LKS_UINT8, 2, -1), "uint8", "2,1", "13,91");
}

static void exif_orientation_turns_the_picture_upright(void **)
{
    static const char *const upright[] = {"1,2,3,4,5,6", "3,2,1,6,5,4", "6,5,4,3,2,1",
                                          "4,5,6,1,2,3", "1,4,2,5,3,6", "4,1,5,2,6,3",
                                          "6,3,5,2,4,1", "3,6,2,5,1,4"};
    for (int turn = 1; turn <= 8; turn++) {
        make_png((struct png_plan){3, 2, 8, PNG_COLOR_TYPE_GRAY, "\1\2\3\4\5\6", 0, turn});
        expect_picture(nullptr, "uint8", turn < 5 ? "2,3,1" : "3,2,1", upright[turn - 1]);
    }
}

static void expect_corners(const char *shape, const char *first, const char *last)
{
    assert_ok(tensor_parse(file, file_size, nullptr, &got, &err), err);
    assert_string_equal(tensor_text(&got).text, shape);
    assert_memory_equal(got.data, first, (size_t)got.dims[2]);
    assert_memory_equal(tensor_at(&got, tensor_count(&got) - got.dims[2]), last,
                        (size_t)got.dims[2]);
    lks_tensor_free(&got);
}

static void each_kind_of_jpeg_gives_its_colours(void **)
{
    make_jpeg(JCS_GRAYSCALE, 1, "az", false, 1);
    expect_corners("uint8[8,16,1]", "a", "z");
    make_jpeg(JCS_RGB, 3, "abcxyz", true, 8);
    expect_corners("uint8[16,8,3]", "xyz", "abc");
    make_jpeg(JCS_CMYK, 4, "abc\xff\xff\0\x33\x64", false, 1);
    expect_corners("uint8[8,16,3]", "abc", "\x64\0\x14");
}

static void expect_truncations_refused(void)
{
    for (size_t size = 4; size < file_size; size++)
        assert_refused(tensor_parse(file, size, nullptr, &got, &err), err, LKS_INVALID,
                       "truncated");
}

static void damaged_and_huge_pictures_are_refused(void **)
{
    for (int progressive = 0; progressive < 2; progressive++) {
        make_jpeg(JCS_RGB, 3, "abcxyz", progressive, 1);
        expect_truncations_refused();
    }
    make_png((struct png_plan){3, 2, 8, PNG_COLOR_TYPE_GRAY, "\1\2\3\4\5\6"});
    expect_truncations_refused();
    file[file_size - 22] ^= 1;
    assert_refused(tensor_parse(file, file_size, nullptr, &got, &err), err, LKS_INVALID, "damaged");
    make_png((struct png_plan){16000, 16000, 8, PNG_COLOR_TYPE_RGB});
    assert_refused(tensor_parse(file, file_size, nullptr, &got, &err), err, LKS_INVALID,
                   "too small");
    make_png((struct png_plan){100000, 100000, 8, PNG_COLOR_TYPE_RGB});
    assert_refused(tensor_parse(file, file_size, nullptr, &got, &err), err, LKS_LIMIT,
                   "100000x100000");
}

static void an_encoded_png_reads_back(void **)
{
    for (int channels = 1; channels <= 4; channels++) {
        char text[128];
        snprintf(text, sizeof text, "{'type':'uint8','shape':[3,17,%d],'seed':1,'range':[0,255]}",
                 channels);
        lks_tensor pixels = tensor_from_text("%s", text);
        void *png;
        size_t size;
        assert_ok(picture_encode_png(&pixels, &png, &size, &err), err);
        assert_ok(tensor_parse(png, size, nullptr, &got, &err), err);
        expect_tensor(&got, text);
        memory_free(png);
        lks_tensor_free(&pixels);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_kind_of_png_gives_its_stored_samples),
        cmocka_unit_test(a_picture_takes_the_layout_and_type_of_the_input),
        cmocka_unit_test(a_fixed_size_stretches_the_picture),
        cmocka_unit_test(exif_orientation_turns_the_picture_upright),
        cmocka_unit_test(each_kind_of_jpeg_gives_its_colours),
        cmocka_unit_test(damaged_and_huge_pictures_are_refused),
        cmocka_unit_test(an_encoded_png_reads_back),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
