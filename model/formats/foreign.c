#include "model/formats/foreign.h"

#include "model/integers.h"

#include <string.h>

#define LFS_MAGIC "version https://git-lfs"

static const struct {
    size_t offset;
    const char *magic, *description;
} formats[] = {
    {0, LFS_MAGIC, "a Git LFS pointer; run 'git lfs pull' to fetch the file itself"},
    {0, ZIP_MAGIC,
     "a zip archive, such as a Keras or .npz file; export a model to ONNX, and unpack arrays to "
     ".npy"},
    {0, "\x80\2",
     "a Python pickle, such as an old PyTorch checkpoint; save a model with torch.export.save or "
     "as ONNX, and an array as .npy"},
    {0, "\x80\4", "a Python pickle; export to ONNX or .npy"},
    {0, "\x80\5", "a Python pickle; export to ONNX or .npy"},
    {4, "TFL3",
     "a TensorFlow Lite model; convert it to ONNX, or save the PyTorch model that it came from "
     "with torch.export.save"},
    {4, "ORTM", "a model in ONNX Runtime's own format; use the .onnx file that it was made from"},
    {4, "ET12",
     "an ExecuTorch program, which is already lowered; save the exported program that it came from "
     "with torch.export.save, and check that with --engine executorch"},
    {4, "PTMF",
     "a PyTorch mobile flatbuffer; save it with _save_for_lite_interpreter and "
     "_use_flatbuffer=False"},
    {0, "7767517", "an ncnn model; export it to ONNX"},
    {0, "GGUF", "a GGUF model; export it to ONNX"},
    {8, "{\"", "a safetensors file, which has weights but no graph; export the model to ONNX"},
    {0, "\x89HDF", "an HDF5 file, such as a Keras model; convert it to ONNX"},
    {0, "\x1f\x8b", "compressed with gzip; unpack it first"},
    {0, "<!DOCTYPE", "a web page; download the raw file instead"},
    {0, "<!doctype", "a web page; download the raw file instead"},
    {0, "<html", "a web page; download the raw file instead"},
    {0, "<?xml", "XML, such as an OpenVINO model; export the model to ONNX"},
    {0, "//", "text that starts with a comment, which JSON does not allow"},
    {0, "/*", "text that starts with a comment, which JSON does not allow"},
    {0, "# ", "text that starts with a comment, which JSON does not allow"},
    {0, "```", "Markdown; save only the JSON within it"},
    {0, "ir_version", "ONNX in protobuf's text format; save it in the binary one"},
    {0, "\xff\xfe", "UTF-16 text; save it as UTF-8"},
    {0, "\xfe\xff", "UTF-16 text; save it as UTF-8"},
    {0, NPY_MAGIC, "a NumPy array, not a model"},
    {0, PNG_MAGIC, "a PNG picture, not a model"},
    {0, JPEG_MAGIC, "a JPEG picture, not a model"},
    {0, "GIF8", "a GIF picture; convert it to PNG"},
    {0, "BM", "a BMP picture; convert it to PNG"},
    {0, "II*", "a TIFF picture; convert it to PNG"},
    {8, "WEBP", "a WebP picture; convert it to PNG"},
    {4, "ftyp", "a HEIC or AVIF picture, or a video; convert it to PNG"},
};

bool has_magic(const void *bytes, size_t size, size_t offset, const char *magic)
{
    size_t length = strlen(magic);
    return size >= offset + length && memcmp((const char *)bytes + offset, magic, length) == 0;
}

const char *foreign_format(const void *bytes, size_t size)
{
    for (int i = 0; i < COUNT_OF(formats); i++)
        if (has_magic(bytes, size, formats[i].offset, formats[i].magic))
            return formats[i].description;
    return nullptr;
}

bool is_lfs_pointer(const void *bytes, size_t size)
{
    return has_magic(bytes, size, 0, LFS_MAGIC);
}

bool is_json_object(const void *bytes, size_t size)
{
    const char *text = bytes;
    size_t at = has_magic(bytes, size, 0, "\xef\xbb\xbf") ? 3 : 0;
    while (at < size && text[at] && strchr(" \t\r\n", text[at]))
        at++;
    /* A safetensors file starts with a length, whose first byte may be a brace. */
    return has_magic(bytes, size, at, "{") && (size < 8 || text[7] != '\0');
}
