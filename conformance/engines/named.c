#include "conformance/engines/named.h"

#include "conformance/engines/plugin.h"
#include "conformance/engines/process.h"
#include "conformance/runner/workers.h"
#include "conformance/text.h"
#include "model/integers.h"

#include <string.h>
#include <strings.h>

#define EXEC_PREFIX "exec:"
#define USUAL_TIMEOUT_MS 120e3

/* The Python files of conformance/adapters, by name. */
static const struct {
    const char *name;
    const unsigned char *source;
} scripts[] = {
#include "adapters.h"
};

/* Runs the adapter in argv[3], with the modules before it and without the working folder's. */
static const char bootstrap[] =
    "import sys, types\n"
    "sys.path = [folder for folder in sys.path if folder]\n"
    "for name in 'lockstep_adapter', 'lockstep_pytorch':\n"
    "    source = sys.argv.pop(1)\n"
    "    if name in sys.argv[-2]:\n"
    "        exec(source, vars(sys.modules.setdefault(name, types.ModuleType(name))))\n"
    "exec(sys.argv.pop(1))\n";

static const char *script_named(const char *name, size_t length)
{
    for (int i = 0; i < COUNT_OF(scripts); i++)
        if (strlen(scripts[i].name) == length && strncasecmp(scripts[i].name, name, length) == 0)
            return (const char *)scripts[i].source;
    return nullptr;
}

static lks_status as_process(const char *const *words, size_t size, struct arena *arena,
                             struct subject *subject, lks_error *err)
{
    void *kept = arena_alloc(arena, size, 1, err);
    return kept ? process_subject(memcpy(kept, words, size), arena, subject, err)
                : error_status(err);
}

/* Where the path ends, and the option starts, in "folder/kernel.so:OPTION". */
static const char *end_of_path(const char *name)
{
    for (const char *colon = name; (colon = strchr(colon, ':')); colon++)
        if ((colon - name >= 3 && strncasecmp(colon - 3, ".so", 3) == 0) ||
            (colon - name >= 6 && strncasecmp(colon - 6, ".dylib", 6) == 0))
            return colon;
    return name + strlen(name);
}

static lks_status choose_kind(const char *name, struct arena *arena, struct subject *subject,
                              lks_error *err)
{
    if (strncasecmp(name, EXEC_PREFIX, strlen(EXEC_PREFIX)) == 0) {
        const char *words[] = {"sh", "-c", name + strlen(EXEC_PREFIX), nullptr};
        return as_process(words, sizeof words, arena, subject, err);
    }
    size_t length = strcspn(name, ":");
    const char *adapter = length ? script_named(name, length) : nullptr;
    if (adapter) {
        const char *words[] = {"sh",
                               "-c",
                               "\"${LOCKSTEP_PYTHON:-python3}\" -c \"$@\"; exit",
                               "sh",
                               bootstrap,
                               script_named(":adapter", 8),
                               script_named(":pytorch", 8),
                               adapter,
                               name + length + (name[length] == ':'),
                               nullptr};
        return as_process(words, sizeof words, arena, subject, err);
    }
    const char *end = end_of_path(name);
    if (!strpbrk(name, "./"))
        return FAIL(
            err, LKS_INVALID,
            "there is no such engine; use optimized, ref, onnxruntime, openvino, "
            "onnx-reference, pytorch, executorch, a plug-in such as ./kernel.so, or exec:COMMAND");
    /* Without a slash the loader would search the system's folders. */
    const char *path =
        arena_format(arena, err, "%s%.*s", name[0] == '/' || name[0] == '.' ? "" : "./",
                     (int)(end - name), name);
    return path ? plugin_subject(path, end + (*end == ':'), arena, subject, err)
                : error_status(err);
}

static void try_start(void *user, int, void *, struct verdict *verdict)
{
    const struct subject *subject = user;
    lks_error err;
    if (subject->foreign->start(subject, &err) != LKS_OK) {
        verdict_skip(verdict, &err);
        return;
    }
    verdict->outcome = OUTCOME_PASSED;
    TEXT_ADD(verdict->message, "%s", subject->foreign->description);
}

static lks_status note_start(void *user, int job, struct verdict *verdict, lks_error *err)
{
    const struct subject *subject = user;
    if (verdict->outcome == OUTCOME_PASSED)
        TEXT_ADD(subject->foreign->description, "%s", verdict->message);
    else if (job == 0)
        return FAIL(err, verdict->refusal ? verdict->refusal : LKS_INVALID, "%s", verdict->message);
    return LKS_OK;
}

static lks_status declare(const struct engine_wish *wish, struct arena *arena,
                          struct foreign *foreign, lks_error *err)
{
    const char **word = foreign->options;
    if (wish->arithmetic) {
        TRY(arithmetic_declare(&foreign->arithmetic, wish->arithmetic, err));
        if (!(*word++ = arena_format(arena, err, "--arithmetic=%s", wish->arithmetic)))
            return error_status(err);
    }
    if (wish->exact)
        *word++ = "--exact";
    if (wish->stable)
        *word = "--stable";
    foreign->arithmetic.exact |= wish->exact;
    foreign->stable = wish->stable;
    return LKS_OK;
}

static lks_status make_foreign(const struct engine_wish *wish, struct arena *arena,
                               const struct subject **made, lks_error *err)
{
    struct subject *subject;
    TRY(ARENA_NEW(arena, subject, 1, err));
    TRY(ARENA_NEW(arena, subject->foreign, 1, err));
    subject->name = wish->name;
    *made = subject;
    TRY(declare(wish, arena, subject->foreign, err));
    TRY(choose_kind(wish->name, arena, subject, err));
    struct jobs jobs = {.count = 1,
                        .workers = 1,
                        .timeout_ms = wish->timeout_ms > 0 ? wish->timeout_ms : USUAL_TIMEOUT_MS,
                        .max_memory = SIZE_MAX,
                        .stop = wish->stop,
                        .work = try_start,
                        .done = note_start,
                        .user = subject};
    return workers_run(&jobs, err);
}

lks_status engine_named(const struct engine_wish *wish, struct arena *arena,
                        const struct subject **subject, lks_error *err)
{
    bool is_ref = wish->name && strcasecmp(wish->name, ref_subject.name) == 0;
    if (is_ref || !wish->name || strcasecmp(wish->name, optimized_subject.name) == 0) {
        *subject = is_ref ? &ref_subject : &optimized_subject;
        return wish->arithmetic
                   ? FAIL(err, LKS_INVALID,
                          "--arithmetic describes an engine that is not Lockstep's own")
                   : LKS_OK;
    }
    if (make_foreign(wish, arena, subject, err) == LKS_OK)
        return LKS_OK;
    error_prefix(err, "--engine %s", wish->name);
    return error_status(err);
}
