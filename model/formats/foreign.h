/* Recognizes files by their first bytes, to say what a refused one is. */
#ifndef MODEL_FORMATS_FOREIGN_H
#define MODEL_FORMATS_FOREIGN_H

#include <stddef.h>

/* Such as "a GGUF model; export it to ONNX", or NULL. */
const char *foreign_format(const void *bytes, size_t size);

bool is_lfs_pointer(const void *bytes, size_t size);
/* Whether the text opens a JSON object, after any byte order mark and spaces. */
bool is_json_object(const void *bytes, size_t size);

/* Whether the bytes of the string `magic` stand at `offset`. */
bool has_magic(const void *bytes, size_t size, size_t offset, const char *magic);

#define ZIP_MAGIC "PK\3\4"
#define NPY_MAGIC "\x93NUMPY"
#define PNG_MAGIC "\x89PNG"
#define JPEG_MAGIC "\xff\xd8\xff"

#endif
