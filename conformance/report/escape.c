#include "conformance/report/escape.h"

#include <ctype.h>
#include <stdarg.h>
#include <string.h>

int printable_length(const char *text)
{
    static const uint32_t least[] = {0, 0, 0xa0, 0x800, 0x10000};
    unsigned char first = (unsigned char)text[0];
    if (first < 0x80)
        return first >= ' ' && first != 0x7f;
    int length = first >= 0xf8 ? 0 : first >= 0xf0 ? 4 : first >= 0xe0 ? 3 : first >= 0xc0 ? 2 : 0;
    uint32_t code = first & (0x7fU >> length);
    for (int i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3fU);
    }
    bool reserved = (code >= 0xd800 && code <= 0xdfff) || code == 0xfffe || code == 0xffff;
    return code >= least[length] && code <= 0x10ffff && !reserved ? length : 0;
}

/* Writes each of `special` by `format`, which takes its code. */
static void write_escaped(FILE *out, const char *text, const char *special, const char *format)
{
    while (*text) {
        int length = printable_length(text);
        if (strchr(special, *text))
            fprintf(out, format, *text);
        else if (length)
            fwrite(text, 1, (size_t)length, out);
        else
            fprintf(out, "\\x%02x", (unsigned char)*text);
        text += length ? length : 1;
    }
}

void write_plain(FILE *out, const char *text)
{
    write_escaped(out, text, "\n", "%c");
}

void write_markup(FILE *out, const char *text)
{
    write_escaped(out, text, "<>&\"'\n", "&#%d;");
}

void write_shell_word(FILE *out, const char *word)
{
    bool bare = word[0] != 0, printable = true;
    for (const char *at = word; *at && printable; at += printable_length(at)) {
        bare &= isalnum((unsigned char)*at) || strchr("_-+=.,/:@%", *at);
        printable = printable_length(at) > 0;
    }
    if (bare) {
        fputs(word, out);
        return;
    }
    fputs(printable ? "'" : "$'", out);
    if (printable)
        write_escaped(out, word, "'", "'\\%c'");
    else
        write_escaped(out, word, "'\\", "\\%c");
    fputc('\'', out);
}

void print_plain(FILE *out, const char *format, ...)
{
    char text[2 * sizeof(lks_error)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    write_plain(out, text);
}
