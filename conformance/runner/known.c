#include "conformance/runner/known.h"

#include "conformance/report/escape.h"
#include "model/file.h"
#include "model/integers.h"

#include <fnmatch.h>
#include <string.h>
#include <strings.h>

#define HEADING "lockstep-known"
#define VERSION "1"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define SPACES " \t\r"

enum expected { EXPECT_PASS, EXPECT_FAIL, EXPECT_SKIP, EXPECT_ANY };
static const char *const verbs[] = {"pass", "fail", "skip", "flaky"};

struct expectation {
    enum expected expected;
    const char *name;
    int line;
};

static lks_status add_line(struct known *known, const char *verb, const char *name, int number,
                           struct arena *arena, lks_error *err)
{
    int expected = 0;
    while (expected < COUNT_OF(verbs) && strcasecmp(verb, verbs[expected]) != 0)
        expected++;
    if (expected == COUNT_OF(verbs) || !*name)
        return FAIL(err, LKS_INVALID, "expected fail, skip, flaky or pass, and then a case's name");
    struct expectation *line = ARENA_PUSH(arena, known->lines, known->count, err);
    if (!line)
        return error_status(err);
    *line = (struct expectation){(enum expected)expected, name, number};
    if (!strchr(name, '*'))
        return names_put(&known->by_name, arena, name, known->count - 1, err);
    int *glob = ARENA_PUSH(arena, known->globs, known->glob_count, err);
    if (glob)
        *glob = known->count - 1;
    return glob ? LKS_OK : error_status(err);
}

static lks_status parse(char *text, struct known *known, struct arena *arena, lks_error *err)
{
    bool headed = false;
    text += strncmp(text, BYTE_ORDER_MARK, 3) == 0 ? 3 : 0;
    for (int number = 1; text; number++) {
        char *line = strsep(&text, "\n");
        line += strspn(line, SPACES);
        for (size_t length = strlen(line); length && strchr(SPACES, line[length - 1]);)
            line[--length] = 0;
        if (!*line || *line == '#')
            continue;
        const char *verb = strsep(&line, SPACES), *rest = line ? line + strspn(line, SPACES) : "";
        if (!headed && (strcasecmp(verb, HEADING) != 0 || strcmp(rest, VERSION) != 0))
            break;
        if (headed && add_line(known, verb, rest, number, arena, err) != LKS_OK) {
            error_prefix(err, "%s, line %d", known->path, number);
            return error_status(err);
        }
        headed = true;
    }
    return headed ? LKS_OK
                  : FAIL(err, LKS_INVALID,
                         "%s must be UTF-8 text that starts with the line '" HEADING " " VERSION
                         "'; --record-known writes one",
                         known->path);
}

lks_status known_load(const char *path, struct arena *arena, struct known *known, lks_error *err)
{
    struct mapped_file file;
    *known = (struct known){path};
    TRY(file_map(path, &file, err));
    bool has_nul = memchr(file.bytes, 0, file.size);
    char *text = arena_string(arena, file.bytes, file.size, err);
    file_unmap(&file);
    if (has_nul)
        return FAIL(err, LKS_INVALID, "%s holds a NUL character; save it as UTF-8 text", path);
    return text ? parse(text, known, arena, err) : error_status(err);
}

/* A line with the case's own name, or else the last glob that matches it. */
static const struct expectation *find(const struct known *known, const char *name)
{
    int index = names_get(&known->by_name, name);
    for (int g = known->glob_count; index < 0 && g-- > 0;)
        if (fnmatch(known->lines[known->globs[g]].name, name, 0) == 0)
            index = known->globs[g];
    return index < 0 ? nullptr : &known->lines[index];
}

static enum expected expected_of(const struct entry *entry)
{
    return entry->outcome == OUTCOME_FAILED    ? EXPECT_FAIL
           : entry->outcome == OUTCOME_SKIPPED ? EXPECT_SKIP
                                               : EXPECT_PASS;
}

/* The case fails only beside this file, so its replay names it. */
static lks_status extend_replay(const struct known *known, struct entry *entry, struct arena *arena,
                                lks_error *err)
{
    const char *option = arena_format(arena, err, "--known=%s", known->path);
    if (!option)
        return error_status(err);
    TRY(replay_text(arena, (const char *[]){option, nullptr}, &(struct config){}, &option, err));
    entry->replay = arena_format(arena, err, "%s %s", entry->replay, option);
    return entry->replay ? LKS_OK : error_status(err);
}

static lks_status apply_to(const struct known *known, struct entry *entry, struct arena *arena,
                           lks_error *err)
{
    const struct expectation *line = find(known, entry->name);
    enum expected expected = line ? line->expected : EXPECT_PASS, found = expected_of(entry);
    entry->is_known = found != EXPECT_PASS && (expected == found || expected == EXPECT_ANY);
    if (entry->is_known && found == EXPECT_FAIL) {
        entry->outcome = OUTCOME_SKIPPED;
        entry->is_excused = true;
        entry->failure = nullptr;
        entry->message = arena_format(arena, err, "a known failure, listed in %s", known->path);
    } else if (found != EXPECT_FAIL && expected != found && expected != EXPECT_ANY) {
        TRY(ARENA_NEW(arena, entry->failure, 1, err));
        entry->outcome = OUTCOME_FAILED;
        entry->failure->fault = FAULT_UNEXPECTED;
        TRY(extend_replay(known, entry, arena, err));
        entry->message =
            found == EXPECT_SKIP
                ? arena_format(arena, err, "a skip that %s does not expect: %s", known->path,
                               entry->message)
                : arena_format(arena, err, "it passes, but line %d of %s expects it to %s",
                               line ? line->line : 0, known->path, verbs[expected]);
    }
    return entry->message ? LKS_OK : error_status(err);
}

lks_status known_apply(const struct known *known, struct report *report, lks_error *err)
{
    for (int i = 0; i < report->entry_count; i++)
        TRY(apply_to(known, &report->entries[i], &report->arena, err));
    report_recount(report);
    return LKS_OK;
}

lks_status known_write(const void *data, FILE *out, lks_error *)
{
    const struct report *report = data;
    fputs(HEADING " " VERSION "\n", out);
    for (enum expected expected = EXPECT_FAIL; expected <= EXPECT_SKIP; expected++)
        for (const struct entry *e = report->entries; e < report->entries + report->entry_count;
             e++)
            if (expected_of(e) == expected)
                print_plain(out, "%s %s\n", verbs[expected], e->name);
    return LKS_OK;
}
