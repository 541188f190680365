#include "conformance/engines/protocol.h"

#include "conformance/text.h"
#include "model/integers.h"
#include "model/limits.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static lks_status report_end(struct channel *channel, lks_error *err)
{
    channel->ended = true;
    return FAIL(err, LKS_INVALID, "the stream has ended");
}

static lks_status read_some(struct channel *channel, void *bytes, size_t most, size_t *size,
                            lks_error *err)
{
    for (;;) {
        if (channel->wait)
            TRY(channel->wait(channel->user, false, err));
        ssize_t count = read(channel->in, bytes, most);
        if (count > 0) {
            *size = (size_t)count;
            return LKS_OK;
        }
        if (count == 0 || (errno != EINTR && errno != EAGAIN))
            return report_end(channel, err);
    }
}

lks_status channel_read(struct channel *channel, void *bytes, size_t size, lks_error *err)
{
    for (size_t done = 0, count; done < size; done += count) {
        if (channel->start == channel->end && size - done >= sizeof channel->buffer) {
            TRY(read_some(channel, (char *)bytes + done, size - done, &count, err));
            continue;
        }
        if (channel->start == channel->end) {
            channel->start = channel->end = 0;
            TRY(read_some(channel, channel->buffer, sizeof channel->buffer, &channel->end, err));
        }
        count = (size_t)min64((int64_t)(size - done), (int64_t)(channel->end - channel->start));
        memcpy((char *)bytes + done, channel->buffer + channel->start, count);
        channel->start += count;
    }
    return LKS_OK;
}

lks_status channel_read_line(struct channel *channel, struct line *line, lks_error *err)
{
    size_t length = 0;
    for (char c = 0; c != '\n';) {
        TRY(channel_read(channel, &c, 1, err));
        if (c != '\n' && c != '\r' && length + 1 < MAX_LINE)
            line->text[length++] = c;
    }
    line->text[length] = 0;
    return LKS_OK;
}

lks_status channel_read_reply(struct channel *channel, struct line *line, lks_error *err)
{
    for (size_t matched = 0; REPLY_MARK[matched];) {
        char c;
        TRY(channel_read(channel, &c, 1, err));
        matched = c == REPLY_MARK[matched] ? matched + 1 : c == REPLY_MARK[0];
    }
    return channel_read_line(channel, line, err);
}

bool take_word(const char **text, const char *word)
{
    size_t length = strcspn(*text, " ");
    if (length != strlen(word) || strncmp(*text, word, length) != 0)
        return false;
    *text += length + ((*text)[length] == ' ');
    return true;
}

bool take_number(const char **text, uint64_t most, uint64_t *number)
{
    return text_number(text, most, number) && take_word(text, "");
}

static bool take_dtype(const char **text, lks_dtype *dtype)
{
    for (int d = 0; d < DTYPE_COUNT; d++) {
        *dtype = (lks_dtype)d;
        if (take_word(text, lks_dtype_name(*dtype)))
            return true;
    }
    return false;
}

static bool parse_form(const char *text, lks_tensor *value)
{
    if (take_word(&text, "none")) {
        value->kind = LKS_NONE;
        return !*text;
    }
    value->kind = take_word(&text, "sequence") ? LKS_SEQUENCE : LKS_TENSOR;
    if ((value->kind == LKS_TENSOR && !take_word(&text, "tensor")) ||
        !take_dtype(&text, &value->dtype))
        return false;
    for (uint64_t length; *text; value->dims[value->rank++] = (int64_t)length)
        if (value->rank == LKS_MAX_RANK || !take_number(&text, MAX_ELEMENTS, &length))
            return false;
    return value->kind == LKS_TENSOR || value->rank == 1;
}

static lks_status read_form(struct channel *channel, lks_tensor *value, lks_error *err)
{
    struct line line = {""};
    *value = (lks_tensor){0};
    TRY(channel_read_line(channel, &line, err));
    if (parse_form(line.text, value))
        return LKS_OK;
    *value = (lks_tensor){0};
    return FAIL(err, LKS_INVALID, "expected a value such as 'tensor float32 2 3', not '%.80s'",
                line.text);
}

static lks_status read_data(struct channel *channel, lks_tensor *value, lks_error *err)
{
    TRY(tensor_allocate(value, nullptr, err));
    if (value->kind == LKS_TENSOR)
        return channel_read(channel, value->data, lks_tensor_bytes(value), err);
    for (int64_t i = 0; i < value->dims[0]; i++) {
        lks_tensor *item = (lks_tensor *)value->data + i;
        TRY(read_form(channel, item, err));
        if (item->kind != LKS_TENSOR)
            return FAIL(err, LKS_INVALID, "a sequence holds only tensors");
        TRY(read_data(channel, item, err));
    }
    return LKS_OK;
}

lks_status channel_read_value(struct channel *channel, bool with_data, lks_tensor *value,
                              lks_error *err)
{
    TRY(read_form(channel, value, err));
    return with_data && value->kind != LKS_NONE ? read_data(channel, value, err) : LKS_OK;
}

lks_status channel_write(struct channel *channel, const void *bytes, size_t size, lks_error *err)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = write(channel->out, (const char *)bytes + done, size - done);
        if (count < 0 && errno == EAGAIN && channel->wait)
            TRY(channel->wait(channel->user, true, err));
        else if (count < 0 && errno != EINTR)
            return report_end(channel, err);
        done += (size_t)max64(count, 0);
    }
    return LKS_OK;
}

lks_status channel_write_line(struct channel *channel, lks_error *err, const char *format, ...)
{
    struct line line;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line.text, MAX_LINE, format, arguments);
    va_end(arguments);
    size_t length = strlen(line.text);
    for (char *end = line.text; (end = strpbrk(end, "\r\n"));)
        *end = ' ';
    line.text[length] = '\n';
    return channel_write(channel, line.text, length + 1, err);
}

lks_status channel_write_value(struct channel *channel, const lks_tensor *value, bool with_data,
                               lks_error *err)
{
    if (value->kind == LKS_NONE ||
        (!with_data && (value->kind != LKS_TENSOR || value->dtype == LKS_UNDEFINED)))
        return channel_write_line(channel, err, "none");
    struct shape_text dims = {""};
    for (int d = 0; d < value->rank; d++)
        TEXT_ADD(dims.text, " %" PRId64, value->dims[d]);
    TRY(channel_write_line(channel, err, "%s %s%s",
                           value->kind == LKS_TENSOR ? "tensor" : "sequence",
                           lks_dtype_name(value->dtype), dims.text));
    if (value->kind == LKS_TENSOR)
        return channel_write(channel, value->data, with_data ? lks_tensor_bytes(value) : 0, err);
    for (int64_t i = 0; i < value->dims[0]; i++)
        TRY(channel_write_value(channel, (const lks_tensor *)value->data + i, true, err));
    return LKS_OK;
}
