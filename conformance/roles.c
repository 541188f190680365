#include "conformance/roles.h"

#include <string.h>
#include <strings.h>

bool name_mentions(const char *name, const char *words)
{
    while (name && *words) {
        size_t length = strcspn(words, "|");
        for (const char *at = name; *at; at++)
            if (strncasecmp(at, words, length) == 0)
                return true;
        words += length + (words[length] != 0);
    }
    return false;
}

static bool could_be_channels(int64_t dim)
{
    return dim >= 1 && dim <= 4;
}

bool picture_axis(const struct terminal *input, int *axis)
{
    const lks_type *type = &input->type;
    if (type->rank < 2 || type->sequence || name_mentions(input->name, "past|cache"))
        return false;
    const int64_t *dims = type->dims;
    for (int d = 0; d < type->rank; d++) {
        if (name_mentions(type->symbols[d], "seq|past"))
            return false;
        *axis = d;
        if (d + 1 < type->rank && name_mentions(type->symbols[d], "height") &&
            name_mentions(type->symbols[d + 1], "width"))
            return true;
    }
    if (type->rank == 3) {
        *axis = could_be_channels(dims[2]) ? 0 : 1;
        return dims[*axis] < 0 && dims[*axis + 1] < 0 && could_be_channels(dims[*axis ? 0 : 2]);
    }
    if (type->rank != 4)
        return false;
    bool open_middle = dims[1] < 0 && dims[2] < 0 && dims[3] > 0;
    *axis = open_middle || (could_be_channels(dims[3]) && dims[1] > 4) ? 1 : 2;
    return true;
}
