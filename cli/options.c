#include "cli/options.h"

#include "conformance/text.h"
#include "conformance/verdict.h"
#include "model/system.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static lks_status expected(const char *what, lks_error *err)
{
    return FAIL(err, LKS_INVALID, "expected %s", what);
}

static lks_status read_flag(struct options *, void *field, const char *text, lks_error *err)
{
    *(bool *)field = true;
    return text ? expected("no value", err) : LKS_OK;
}

static lks_status read_text(struct options *, void *field, const char *text, lks_error *)
{
    *(const char **)field = text;
    return LKS_OK;
}

static lks_status read_path(struct options *, void *field, const char *text, lks_error *err)
{
    *(const char **)field = text;
    return text[0] ? LKS_OK : expected("a path", err);
}

static lks_status read_word(struct options *options, void *field, const char *text, lks_error *err)
{
    struct words *words = field;
    const char **item = ARENA_PUSH(&options->arena, words->items, words->count, err);
    if (!item)
        return error_status(err);
    *item = text;
    return LKS_OK;
}

/* A list that is given again grows. */
static lks_status read_list(struct options *options, void *field, const char *text, lks_error *err)
{
    const char **list = field;
    *list = *list ? arena_format(&options->arena, err, "%s,%s", *list, text) : text;
    return *list ? LKS_OK : error_status(err);
}

/* A path that looks like an option is spelled so that a replay command can repeat it. */
static lks_status read_argument(struct options *options, const char *text, lks_error *err)
{
    if (text[0] == '-' && !(text = arena_format(&options->arena, err, "./%s", text)))
        return error_status(err);
    return read_word(options, &options->arguments, text, err);
}

static lks_status read_count(struct options *, void *field, const char *text, lks_error *err)
{
    uint64_t count;
    if (!text_number(&text, 100000000, &count) || *text || count < 1)
        return expected("a whole number from 1 to 100000000", err);
    *(int *)field = (int)count;
    return LKS_OK;
}

static lks_status read_seed(struct options *, void *field, const char *text, lks_error *err)
{
    return text_number(&text, UINT64_MAX, field) && !*text
               ? LKS_OK
               : expected("a whole number from 0 to 2^64 - 1", err);
}

static lks_status read_bytes(struct options *, void *field, const char *text, lks_error *err)
{
    static const char units[] = "KMGT";
    char *end;
    double bytes = strtod(text, &end);
    end += strspn(end, " ");
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : nullptr;
    if (unit)
        bytes = ldexp(bytes, 10 * (int)(unit - units + 1));
    const char *rest = end + (unit != nullptr);
    bool suffix = !*rest || strcasecmp(rest, "B") == 0 || (unit && strcasecmp(rest, "iB") == 0);
    if (!suffix || !(bytes >= 1 && bytes < 0x1p62))
        return expected("a number of bytes such as 500K, 256M or 1.5G", err);
    *(size_t *)field = (size_t)bytes;
    return LKS_OK;
}

static lks_status add_size(struct options *options, struct size size, lks_error *err)
{
    for (int i = 0; i < options->size_count; i++)
        if (options->sizes[i].width == size.width && options->sizes[i].height == size.height)
            return LKS_OK;
    struct size *slot = ARENA_PUSH(&options->arena, options->sizes, options->size_count, err);
    if (slot)
        *slot = size;
    return slot ? LKS_OK : error_status(err);
}

static lks_status read_sizes(struct options *options, void *, const char *text, lks_error *err)
{
    do {
        uint64_t width, height;
        text += strspn(text, " ");
        if (!text_number(&text, INT32_MAX, &width) || tolower((unsigned char)*text++) != 'x' ||
            !text_number(&text, INT32_MAX, &height) || !width || !height || !strchr(",", *text))
            return expected("sizes as WIDTHxHEIGHT, such as 640x480,1920x1080", err);
        TRY(add_size(options, (struct size){(int64_t)width, (int64_t)height}, err));
    } while (*text++);
    return LKS_OK;
}

static lks_status read_threads(struct options *options, void *, const char *text, lks_error *err)
{
    do {
        uint64_t first, last;
        text += strspn(text, " ");
        bool valid = text_number(&text, LKS_MAX_THREADS, &first);
        last = first;
        if (valid && *text == '-') {
            text++;
            valid = text_number(&text, LKS_MAX_THREADS, &last);
        }
        if (!valid || first < 1 || last < first || !strchr(",", *text))
            return FAIL(err, LKS_INVALID, "expected counts from 1 to %d, such as 1,2,8 or 1-16",
                        LKS_MAX_THREADS);
        for (; first <= last; first++) {
            int *count = ARENA_PUSH(&options->arena, options->threads, options->thread_count, err);
            if (!count)
                return error_status(err);
            *count = (int)first;
        }
    } while (*text++);
    return LKS_OK;
}

static lks_status read_isa(struct options *, void *field, const char *text, lks_error *err)
{
    for (int i = 0; lks_engine_isa(i); i++) {
        if (strcasecmp(text, lks_engine_isa(i)) == 0) {
            *(const char **)field = lks_engine_isa(i);
            return LKS_OK;
        }
    }
    error_set(err, LKS_UNSUPPORTED, "this processor runs");
    for (int i = 0; lks_engine_isa(i); i++)
        error_append(err, "%s %s", i ? "," : "", lks_engine_isa(i));
    return LKS_UNSUPPORTED;
}

static lks_status read_math(struct options *options, void *field, const char *text, lks_error *err)
{
    options->math_given = true;
    bool fast = strcasecmp(text, "fast") == 0;
    if (!fast && strcasecmp(text, "precise") != 0)
        return expected("precise or fast", err);
    *(lks_math *)field = fast ? LKS_MATH_FAST : LKS_MATH_PRECISE;
    return LKS_OK;
}

static lks_status read_known(struct options *options, void *field, const char *text, lks_error *err)
{
    return known_load(text, &options->arena, field, err);
}

static lks_status add_config(struct options *options, struct config config, lks_error *err)
{
    if (options->config_count == MAX_TRIALS)
        return FAIL(err, LKS_LIMIT, "the limit is %d configurations", MAX_TRIALS);
    struct config *slot = ARENA_PUSH(&options->arena, options->configs, options->config_count, err);
    if (slot)
        *slot = config;
    return slot ? LKS_OK : error_status(err);
}

static lks_status read_config(struct options *options, void *, const char *text, lks_error *err)
{
    struct config config;
    TRY(config_parse(text, &config, err));
    options->config_has_threads |= strstr(text, "threads=") != nullptr;
    return add_config(options, config, err);
}

static lks_status read_shard(struct options *options, void *, const char *text, lks_error *err)
{
    uint64_t index, count;
    if (!text_number(&text, INT32_MAX, &index) || *text++ != '/' ||
        !text_number(&text, INT32_MAX, &count) || *text || index < 1 || index > count)
        return expected("I/N with I from 1 to N, such as 1/4", err);
    options->shard_index = (int)index - 1;
    options->shard_count = (int)count;
    return LKS_OK;
}

#define FIELD(name) offsetof(struct options, name)

static const struct option_row rows[OPTION_COUNT] = {
    [OPTION_INPUT] = {"input", "NAME=FILE", "read an input from .npy, .pb, PNG or JPEG", read_word,
                      FIELD(inputs)},
    [OPTION_SHAPE] = {"shape", "NAME=1x3x8x8", "generate an input of this shape", read_word,
                      FIELD(shapes)},
    [OPTION_SIZE] = {"size", "WxH,...", "generate or resize pictures to this width and height",
                     read_sizes},
    [OPTION_SEED] = {"seed", "N", "seed for all that is generated (default 0)", read_seed,
                     FIELD(seed)},
    [OPTION_OUTPUT] = {"output", "DIR", "the folder to write to", read_path, FIELD(output)},
    [OPTION_ENGINE] = {"engine", "NAME",
                       "optimized, ref, onnxruntime, ./kernel.so, exec:COMMAND...", read_text,
                       FIELD(engine.name)},
    [OPTION_ARITHMETIC] = {"arithmetic", "WORDS", "declare winograd, float16, bfloat16 or tf32",
                           read_list, FIELD(engine.arithmetic), "winograd float16 bfloat16 tf32"},
    [OPTION_EXACT] = {"exact", nullptr, "demand the reference's bits of any engine", read_flag,
                      FIELD(engine.exact)},
    [OPTION_STABLE] = {"stable", nullptr, "fail bits that vary or drift, even if accurate",
                       read_flag, FIELD(engine.stable)},
    [OPTION_THREADS] = {"threads", "N,...", "thread counts; 1-8 is a range", read_threads},
    [OPTION_ISA] = {"isa", "NAME", "instruction set; --version lists this processor's", read_isa,
                    FIELD(isa)},
    [OPTION_MATH] = {"math", "NAME", "the arithmetic: precise (default) or fast", read_math,
                     FIELD(math), "precise fast"},
    [OPTION_CONFIG] = {"config", "TEXT", "use just this configuration, as a failure prints it",
                       read_config},
    [OPTION_MAX_MEMORY] = {"max-memory", "SIZE", "the engine's budget, such as 256M", read_bytes,
                           FIELD(max_memory)},
    [OPTION_REF_MEMORY] = {"ref-memory", "SIZE",
                           "above this, the reference runs on windows (default 2G)", read_bytes,
                           FIELD(ref_memory)},
    [OPTION_QUICK] = {"quick", nullptr, "sweep only sizes and threads", read_flag, FIELD(quick)},
    [OPTION_FULL] = {"full", nullptr, "the thorough tier, for a release", read_flag, FIELD(full)},
    [OPTION_STEPS] = {"steps", "N", "decode so many tokens greedily, with the model's cache",
                      read_count, FIELD(steps)},
    [OPTION_RUNS] = {"runs", "N", "timed runs (default: about a second's worth)", read_count,
                     FIELD(runs)},
    [OPTION_FRAMES] = {"frames", "N", "run a 60 Hz loop beside the engine, and count late frames",
                       read_count, FIELD(frames)},
    [OPTION_BACKGROUND] = {"background", nullptr, "run the engine at background priority",
                           read_flag, FIELD(background)},
    [OPTION_CASES] = {"cases", "N", "how many graphs", read_count, FIELD(cases)},
    [OPTION_SECONDS] = {"seconds", "N", "stop after about this long", read_count, FIELD(seconds)},
    [OPTION_FIRST] = {"first", "N", "the number of the first graph (default 0)", read_seed,
                      FIELD(first)},
    [OPTION_OPS] = {"ops", "NAME,...", "use only these operators", read_list, FIELD(ops)},
    [OPTION_OPSET] = {"opset", "N", "use only this ONNX opset", read_count, FIELD(opset)},
    [OPTION_FORMAT] = {"format", "NAME", "onnx (default), json, npy, pb or test", read_text,
                       FIELD(format), "onnx json npy pb test"},
    [OPTION_LIST] = {"list", nullptr, "print the cases' names and run nothing", read_flag,
                     FIELD(list)},
    [OPTION_SHOW] = {"show", nullptr, "print the generated cases' graphs and run nothing",
                     read_flag, FIELD(show)},
    [OPTION_FILTER] = {"filter", "GLOB", "only the cases whose names match", read_word,
                       FIELD(filters)},
    [OPTION_EXCLUDE] = {"exclude", "GLOB", "leave out the cases whose names match", read_word,
                        FIELD(exclusions)},
    [OPTION_JOBS] = {"jobs", "N", "cases at once (default: one per processor)", read_count,
                     FIELD(jobs)},
    [OPTION_SHARD] = {"shard", "I/N", "only part I of N, counted from 1", read_shard},
    [OPTION_TIMEOUT] = {"timeout", "SECONDS", "fail a case that takes longer, as a hang",
                        read_count, FIELD(timeout_s)},
    [OPTION_NO_SKIPS] = {"no-skips", nullptr, "count any skip as a failure", read_flag,
                         FIELD(no_skips)},
    [OPTION_KNOWN] = {"known", "FILE", "expect just the failures and skips in this file",
                      read_known, FIELD(known)},
    [OPTION_RECORD_KNOWN] = {"record-known", "FILE", "write such a file", read_path,
                             FIELD(record_known)},
    [OPTION_FAIL_FAST] = {"fail-fast", nullptr, "stop at the first failure", read_flag,
                          FIELD(fail_fast)},
    [OPTION_NO_SHRINK] = {"no-shrink", nullptr, "list every graph that fails, and save none",
                          read_flag, FIELD(no_shrink)},
    [OPTION_FORCE] = {"force", nullptr, "replace what is already there", read_flag, FIELD(force)},
    [OPTION_JSON] = {"json", "FILE", "write the results as JSON; - is standard output", read_path,
                     FIELD(json)},
    [OPTION_JUNIT] = {"junit", "FILE", "write them as JUnit XML", read_path, FIELD(junit)},
    [OPTION_HTML] = {"html", "FILE", "write them as one HTML page", read_path, FIELD(html)},
};

const struct option_row *option_after(uint64_t accepted, const struct option_row *row)
{
    for (int id = row ? (int)(row - rows) + 1 : 0; id < OPTION_COUNT; id++)
        if (accepted >> id & 1)
            return &rows[id];
    return nullptr;
}

static const struct option_row *find_row(uint64_t accepted, const char *word)
{
    size_t length = strcspn(word, "=");
    for (const struct option_row *row = nullptr; (row = option_after(accepted, row));)
        if (length == strlen(row->name) + 2 && word[1] == '-' &&
            strncmp(word + 2, row->name, length - 2) == 0)
            return row;
    return nullptr;
}

/* Reads the option at `*at`, and moves past its value if that is the next word. */
static lks_status read_option(struct options *options, uint64_t accepted, int count, char **words,
                              int *at, lks_error *err)
{
    const char *word = words[*at], *text = strchr(word, '=');
    const struct option_row *row = find_row(accepted, word);
    if (!row)
        return FAIL(err, LKS_INVALID, "this command has no option %s", word);
    if (text)
        text++;
    else if (row->value && *at + 1 < count && strncmp(words[*at + 1], "--", 2) != 0)
        text = words[++*at];
    else if (row->value)
        return FAIL(err, LKS_INVALID, "--%s needs a value: --%s %s", row->name, row->name,
                    row->value);
    if (row->read(options, (char *)options + row->field, text, err) == LKS_OK)
        return LKS_OK;
    error_prefix(err, "--%s %s", row->name, text);
    return error_status(err);
}

/* --isa and --threads fill in what the configurations leave open. */
static lks_status complete_configs(struct options *options, lks_error *err)
{
    int count = options->config_count;
    if (options->config_has_threads && options->thread_count)
        return FAIL(err, LKS_INVALID, "a configuration has its own threads=N; leave out --threads");
    for (int c = 0; c < count; c++) {
        if (options->isa && !options->configs[c].isa[0])
            TEXT_ADD(options->configs[c].isa, "%s", options->isa);
        for (int t = 1; t < options->thread_count; t++) {
            options->configs[c].threads = options->threads[t];
            TRY(add_config(options, options->configs[c], err));
        }
        if (options->thread_count)
            options->configs[c].threads = options->threads[0];
    }
    if (count)
        options->thread_count = 0;
    return LKS_OK;
}

lks_status options_parse(struct options *options, uint64_t accepted, int count, char **words,
                         lks_error *err)
{
    options->shard_count = 1;
    bool ended = false;
    for (int at = 0; at < count && !options->help; at++) {
        const char *word = words[at];
        if (ended || word[0] != '-' || !word[1])
            TRY(read_argument(options, word, err));
        else if (strcmp(word, "--") == 0)
            ended = true;
        else if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0)
            options->help = true;
        else
            TRY(read_option(options, accepted, count, words, &at, err));
    }
    if (options->quick && options->full)
        return FAIL(err, LKS_INVALID, "--quick and --full exclude each other");
    if (options->known.path && (options->fail_fast || options->no_skips))
        return FAIL(err, LKS_INVALID, "--known goes with neither --fail-fast nor --no-skips");
    return complete_configs(options, err);
}

struct input_request options_inputs(const struct options *options, int size_index)
{
    return (struct input_request){
        .files = options->inputs.items,
        .file_count = options->inputs.count,
        .shapes = options->shapes.items,
        .shape_count = options->shapes.count,
        .size = size_index < options->size_count ? options->sizes[size_index] : (struct size){0},
        .seed = options->seed};
}

lks_status options_setup(const struct options *options, struct setup *setup, lks_error *err)
{
    if (options->size_count > 1 || options->thread_count > 1 || options->config_count > 1)
        return FAIL(err, LKS_INVALID,
                    "this command takes one size, one thread count and one configuration");
    *setup = (struct setup){.max_memory = options->max_memory, .background = options->background};
    if (options->config_count)
        setup->config = options->configs[0];
    if (options->thread_count)
        setup->config.threads = options->threads[0];
    if (!setup->config.threads)
        setup->config.threads = (int)min64(system_cpu_count(), LKS_MAX_THREADS);
    if (options->isa)
        snprintf(setup->config.isa, sizeof setup->config.isa, "%s", options->isa);
    return LKS_OK;
}
