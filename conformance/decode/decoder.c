#include "conformance/decode/decoder.h"

#include "conformance/roles.h"
#include "conformance/text.h"

#include <string.h>
#include <strings.h>

/* The name without the word that makes it a cache's, so that a past and its present agree. */
static bool cache_name(const char *name, char *rest, size_t size)
{
    static const char *const words[] = {"past_key_values", "present_key_values", "past", "present"};
    for (int i = 0; i < COUNT_OF(words); i++) {
        const char *at = strcasestr(name, words[i]);
        if (!at)
            continue;
        rest[0] = 0;
        text_add(rest, size, "%.*s%s", (int)(at - name), name, at + strlen(words[i]));
        return true;
    }
    return false;
}

static int present_of(const struct graph *graph, const char *past)
{
    char wanted[256], found[256];
    if (!cache_name(past, wanted, sizeof wanted))
        return -1;
    for (int i = 0; i < graph->output_count; i++)
        if (cache_name(graph->outputs[i].name, found, sizeof found) &&
            strcasecmp(wanted, found) == 0)
            return i;
    return -1;
}

static int axis_named(const lks_type *type, const char *words, int otherwise)
{
    for (int d = 0; d < type->rank; d++)
        if (type->dims[d] < 0 && name_mentions(type->symbols[d], words))
            return d;
    return otherwise;
}

static lks_status read_past(const struct terminal *input, struct decoder_port *port, lks_error *err)
{
    int rank = port->shape.rank, length = axis_named(&input->type, "past|seq|len", rank - 2);
    if (rank < 3 || (input->type.rank >= 0 && input->type.dims[length] >= 0))
        return FAIL(err, LKS_UNSUPPORTED,
                    "the cache '%s' is %s, but --steps needs one whose length is dynamic",
                    input->name, type_text(&input->type).text);
    port->role = PORT_PAST;
    port->shape.dims[length] = 0;
    port->batch_axis = axis_named(&input->type, "batch", rank == 5);
    return LKS_OK;
}

static lks_status read_port(const struct graph *graph, int i, struct decoder_port *port,
                            lks_error *err)
{
    static const struct {
        const char *words;
        enum port_role role;
    } known[] = {{"mask", PORT_MASK},
                 {"position", PORT_POSITIONS},
                 {"token_type", PORT_ZEROS},
                 {"use_cache", PORT_HAS_PAST},
                 {"ids|token", PORT_IDS}};
    const struct terminal *input = &graph->inputs[i];
    if ((port->present = present_of(graph, input->name)) >= 0)
        return read_past(input, port, err);
    for (int k = 0; k < COUNT_OF(known); k++) {
        bool list = known[k].role == PORT_POSITIONS && port->shape.rank == 1;
        if (name_mentions(input->name, known[k].words) &&
            (port->shape.rank == 2 || list || known[k].role == PORT_HAS_PAST)) {
            port->role = known[k].role;
            return LKS_OK;
        }
    }
    return FAIL(err, LKS_UNSUPPORTED,
                "--steps cannot fill the input '%s', %s; it knows token ids, a mask, positions, "
                "and pasts that have a present output",
                input->name, type_text(&input->type).text);
}

lks_status decoder_of(struct job *job, struct decoder *decoder, lks_error *err)
{
    const struct graph *graph = &job->model->graph;
    const lks_tensor *ids = nullptr;
    bool has_past = false;
    *decoder = (struct decoder){job->model};
    TRY(ARENA_NEW(&job->arena, decoder->ports, graph->input_count, err));
    for (int i = 0; i < graph->input_count; i++) {
        struct decoder_port *port = &decoder->ports[i];
        port->shape = tensor_like(&job->inputs[i], job->inputs[i].dtype);
        TRY(read_port(graph, i, port, err));
        ids = port->role == PORT_IDS ? &job->inputs[i] : ids;
        has_past |= port->role == PORT_PAST;
        decoder->has_mask |= port->role == PORT_MASK;
    }
    if (!ids || tensor_count(ids) == 0 || !has_past)
        return FAIL(err, LKS_UNSUPPORTED,
                    "--steps needs a decoder with token ids and a cache; export the model with its "
                    "past key values");
    for (int i = graph->output_count - 1; i >= 0; i--)
        if (name_mentions(graph->outputs[i].name, "logits"))
            decoder->logits = i;
    decoder->prompt_length = ids->dims[1];
    TRY(ARENA_NEW(&job->arena, decoder->prompt, decoder->prompt_length, err));
    for (int64_t i = 0; i < decoder->prompt_length; i++)
        decoder->prompt[i] = tensor_int(ids, i);
    return LKS_OK;
}
