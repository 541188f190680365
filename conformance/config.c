#include "conformance/config.h"

#include "conformance/text.h"
#include "model/integers.h"
#include "optimized/probe.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static const char *const scenario_names[SCENARIO_COUNT] = {"plain", "reshape",  "batch", "shared",
                                                           "flush", "rounding", "frames"};

bool config_is_plain(const struct config *config)
{
    return !config->passes_off && !config->schedule && !config->region_rows &&
           !config->region_columns && !config->small_tasks && !config->guard && !config->audit &&
           config->scenario == SCENARIO_PLAIN;
}

struct config_text config_text(const struct config *config)
{
    struct config_text out = {""};
    TEXT_ADD(out.text, "threads=%d", config->threads);
    if (config->isa[0])
        TEXT_ADD(out.text, ",isa=%s", config->isa);
    const char *lead = ",off=";
    for (int pass = 0; pass < PASS_COUNT; pass++) {
        if (config->passes_off & 1U << pass) {
            TEXT_ADD(out.text, "%s%s", lead, pass_name(pass));
            lead = "+";
        }
    }
    if (config->schedule)
        TEXT_ADD(out.text, ",schedule=%" PRIu64, config->schedule);
    if (config->region_rows || config->region_columns)
        TEXT_ADD(out.text, ",regions=%dx%d", config->region_columns, config->region_rows);
    TEXT_ADD(out.text, "%s%s%s", config->small_tasks ? ",small-tasks" : "",
             config->guard ? ",guard" : "", config->audit ? ",audit" : "");
    if (config->scenario != SCENARIO_PLAIN)
        TEXT_ADD(out.text, ",%s", scenario_names[config->scenario]);
    return out;
}

static bool parse_passes(char *list, unsigned *passes)
{
    for (const char *name; (name = strsep(&list, "+"));) {
        int pass = 0;
        while (pass < PASS_COUNT && strcmp(name, pass_name(pass)) != 0)
            pass++;
        if (pass == PASS_COUNT)
            return false;
        *passes |= 1U << pass;
    }
    return true;
}

static bool parse_setting(const char *key, char *value, struct config *config)
{
    const char *rest = value;
    int64_t dims[2];
    if (strcmp(key, "threads") == 0) {
        if (text_dims(value, dims, 1) != 1 || dims[0] < 1 || dims[0] > LKS_MAX_THREADS)
            return false;
        config->threads = (int)dims[0];
        return true;
    }
    if (strcmp(key, "regions") == 0) {
        if (text_dims(value, dims, 2) != 2 || max64(dims[0], dims[1]) > INT32_MAX)
            return false;
        config->region_columns = (int)dims[0];
        config->region_rows = (int)dims[1];
        return true;
    }
    if (strcmp(key, "schedule") == 0)
        return text_number(&rest, UINT64_MAX, &config->schedule) && !*rest;
    if (strcmp(key, "isa") == 0)
        return snprintf(config->isa, sizeof config->isa, "%s", value) < (int)sizeof config->isa;
    return strcmp(key, "off") == 0 && parse_passes(value, &config->passes_off);
}

static bool parse_word(const char *word, struct config *config)
{
    bool *flag = strcmp(word, "small-tasks") == 0 ? &config->small_tasks
                 : strcmp(word, "guard") == 0     ? &config->guard
                 : strcmp(word, "audit") == 0     ? &config->audit
                                                  : nullptr;
    if (flag) {
        *flag = true;
        return true;
    }
    for (int scenario = 0; scenario < SCENARIO_COUNT; scenario++) {
        if (config->scenario == SCENARIO_PLAIN && strcmp(word, scenario_names[scenario]) == 0) {
            config->scenario = scenario;
            return true;
        }
    }
    return false;
}

static lks_status refuse(const char *text, lks_error *err)
{
    error_set(err, LKS_INVALID,
              "'%s' is not a configuration; join with commas any of threads=N, isa=NAME, "
              "schedule=N, regions=WxH, small-tasks, guard, audit, off=",
              text);
    for (int pass = 0; pass < PASS_COUNT; pass++)
        error_append(err, "%s%s", pass ? "+" : "", pass_name(pass));
    error_append(err, ", and one of");
    for (int scenario = 1; scenario < SCENARIO_COUNT; scenario++)
        error_append(err, "%s %s", scenario > 1 ? "," : "", scenario_names[scenario]);
    return LKS_INVALID;
}

lks_status config_parse(const char *text, struct config *config, lks_error *err)
{
    *config = (struct config){.threads = 1};
    struct config_text copy;
    if (snprintf(copy.text, sizeof copy.text, "%s", text) >= (int)sizeof copy.text)
        return refuse(text, err);
    char *rest = copy.text;
    for (char *value; (value = strsep(&rest, ","));) {
        const char *key = strsep(&value, "=");
        if (!(value ? parse_setting(key, value, config) : parse_word(key, config)))
            return refuse(text, err);
    }
    return LKS_OK;
}

static bool one_in(struct random *random, int n)
{
    return random_between(random, 1, n) == 1;
}

/* Always takes the same draws, so the rest of a configuration is the same on every processor. */
static void draw_isa(struct random *random, struct config *config)
{
    uint64_t draw = random_next(random);
    int count = 1;
    while (lks_engine_isa(count))
        count++;
    int index = (int)(draw % (uint64_t)count);
    if (index > 0)
        TEXT_ADD(config->isa, "%s", lks_engine_isa(index));
}

struct config config_draw(struct random *random)
{
    struct config config = {0};
    if (one_in(random, 2)) {
        config.threads = (int)random_between(random, 2, one_in(random, 2) ? 128 : 9);
        config.schedule = (uint64_t)random_between(random, 1, 999999);
    } else {
        config.threads = (int)random_between(random, 1, one_in(random, 64) ? 128 : 4);
    }
    draw_isa(random, &config);
    if (one_in(random, 3))
        config.passes_off = 1U << random_between(random, 0, PASS_COUNT - 1);
    if (one_in(random, 16))
        config.passes_off = (unsigned)random_between(random, 1, (1 << PASS_COUNT) - 1);
    if (one_in(random, 2)) {
        config.region_rows = (int)random_between(random, 1, 9);
        config.region_columns = (int)random_between(random, 1, 17);
    }
    config.small_tasks = !one_in(random, 4);
    config.guard = one_in(random, 4);
    config.audit = one_in(random, 8);
    if (one_in(random, 3))
        config.scenario = (enum scenario)random_between(random, 1, SCENARIO_COUNT - 1);
    return config;
}

struct config config_without(struct config config, int setting)
{
    switch (setting) {
    case SETTING_SCENARIO:
        config.scenario = SCENARIO_PLAIN;
        break;
    case SETTING_AUDIT:
        config.audit = false;
        break;
    case SETTING_GUARD:
        config.guard = false;
        break;
    case SETTING_REGIONS:
        config.region_rows = config.region_columns = 0;
        break;
    case SETTING_SMALL_TASKS:
        config.small_tasks = false;
        break;
    case SETTING_ISA:
        config.isa[0] = 0;
        break;
    case SETTING_SCHEDULE:
        /* A schedule makes a fault of several threads repeatable, so there it stays. */
        config.schedule = config.threads > 1 ? config.schedule : 0;
        break;
    default:
        config.passes_off &= ~(1U << (setting - SETTING_FIRST_PASS));
    }
    return config;
}
