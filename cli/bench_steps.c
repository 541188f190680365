#include "cli/bench_steps.h"

#include "cli/command.h"
#include "cli/results.h"
#include "conformance/bench.h"
#include "conformance/decode/generation.h"
#include "conformance/report/escape.h"
#include "conformance/report/json_writer.h"
#include "conformance/text.h"
#include "model/system.h"

#include <inttypes.h>

struct result {
    struct generation g;
    int threads;
    double load_ms, decode_ms; /* the second is a median, or negative with one step */
};

static void print_result(FILE *out, const struct result *r)
{
    const struct generation *g = &r->g;
    int64_t prompt = g->decoder->prompt_length;
    print_plain(out, "%s on %s, %d thread%s\n", g->decoder->model->name, g->subject->name,
                r->threads, plural(r->threads));
    fprintf(out, "load       %.3f ms\n", r->load_ms);
    fprintf(out, "prefill    %.3f ms for %" PRId64 " token%s, with planning\n", g->ms[0], prompt,
            plural(prompt));
    if (g->steps > 1)
        fprintf(out, "decode     %.3f ms a token, median of %d\n", r->decode_ms, g->steps - 1);
    fprintf(out, "memory     %s resident", size_text(system_peak_memory()).text);
    if (g->engine_memory)
        fprintf(out, "; the engine holds %s besides the cache", size_text(g->engine_memory).text);
    fputs("\ntokens    ", out);
    for (int i = 0; i < g->steps; i++)
        fprintf(out, " %" PRId64, g->tokens[prompt + i]);
    fputc('\n', out);
}

static lks_status write_json(const void *data, FILE *out, lks_error *)
{
    const struct result *r = data;
    const struct generation *g = &r->g;
    struct json_writer w = json_start(out, "bench");
    json_put_text(&w, "model", g->decoder->model->name);
    json_put_text(&w, "engine", g->subject->name);
    json_put_int(&w, "threads", r->threads);
    json_put_int(&w, "prompt_tokens", g->decoder->prompt_length);
    json_put_measure(&w, "load_ms", r->load_ms);
    json_put_measure(&w, "prefill_ms", g->ms[0]);
    json_put_measure(&w, "median_ms", r->decode_ms);
    json_put_int(&w, "peak_resident_bytes", (int64_t)system_peak_memory());
    json_put_int(&w, "engine_peak_bytes", (int64_t)g->engine_memory);
    json_open_inline(&w, "tokens", '[');
    for (int i = 0; i < g->steps; i++)
        json_put_int(&w, nullptr, g->tokens[g->decoder->prompt_length + i]);
    json_close(&w, ']');
    json_close(&w, '}');
    return LKS_OK;
}

lks_status bench_steps(const struct options *options, struct job *job, const struct setup *setup,
                       lks_error *err)
{
    struct decoder decoder;
    if (options->runs || options->frames)
        return FAIL(err, LKS_INVALID, "--steps does not go with --runs or --frames");
    TRY(decoder_of(job, &decoder, err));
    struct result r = {{&decoder, options->subject, options->steps, .stop = command_stop()},
                       setup->config.threads};
    lks_status status = generation_run(&r.g, setup, err);
    if (status == LKS_OK) {
        r.load_ms = job->read_ms + r.g.open_ms;
        r.decode_ms = r.g.steps > 1 ? sort_for_median(r.g.ms + 1, r.g.steps - 1) : -1;
        print_result(command_out(options), &r);
        status = command_write(options->json, write_json, &r, err);
    }
    generation_free(&r.g);
    return status;
}
