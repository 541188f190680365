#include "conformance/engines/tasks.h"

#include "conformance/difference.h"
#include "model/integers.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

/* An audit reads all outputs after each task, so it passes over a loop that would read more. */
#define MOST_AUDITED_BYTES 0x1p32
#define BLOCK 256

struct loop {
    int64_t count;
    lks_task *task;
    void *argument;
    atomic_llong next;
};

struct hand {
    struct loop *loop;
    int worker;
    pthread_t thread;
};

/* Each worker starts on the task of its own number, so that all of them take part. */
static void *work(void *argument)
{
    const struct hand *hand = argument;
    struct loop *loop = hand->loop;
    for (int64_t task = hand->worker; task < loop->count;
         task = atomic_fetch_add_explicit(&loop->next, 1, memory_order_relaxed))
        loop->task(loop->argument, task, hand->worker);
    return nullptr;
}

static lks_status run_on_threads(struct loops *loops, struct loop *loop)
{
    int count = (int)clamp64(loop->count, 1, loops->config->threads), started = 1, code = 0;
    struct hand *hands;
    TRY(ARENA_NEW(loops->arena, hands, count, &loops->trouble));
    loop->next = count;
    for (int w = 0; w < count; w++)
        hands[w] = (struct hand){loop, w};
    while (started < count &&
           !(code = pthread_create(&hands[started].thread, nullptr, work, &hands[started])))
        started++;
    work(&hands[0]);
    while (--started > 0)
        pthread_join(hands[started].thread, nullptr);
    return code ? FAIL(&loops->trouble, LKS_RESOURCES, "cannot start a thread: %s", strerror(code))
                : LKS_OK;
}

static lks_status run_shuffled(struct loops *loops, const struct loop *loop)
{
    struct random random = {loops->config->schedule};
    int64_t *order;
    TRY(ARENA_NEW(loops->arena, order, loop->count, &loops->trouble));
    for (int64_t i = 0; i < loop->count; i++) {
        int64_t other = random_between(&random, 0, i);
        order[i] = order[other];
        order[other] = i;
    }
    for (int64_t i = 0; i < loop->count; i++)
        loop->task(loop->argument, order[i],
                   (int)random_between(&random, 0, loops->config->threads - 1));
    return LKS_OK;
}

/* One output during an audited loop. Every task finds it as it was before the loop. */
struct ledger {
    char *before, *after;
    int64_t *writers; /* in this loop */
};

static lks_status collect(struct loops *loops, int output, const struct ledger *ledger,
                          int64_t task)
{
    const lks_tensor *t = &loops->outputs[output];
    size_t size = dtype_size(t->dtype);
    int64_t count = tensor_count(t);
    for (int64_t i = 0; i < count; i++) {
        char *now = tensor_at(t, i);
        const char *before = ledger->before + (size_t)i * size;
        if (i % BLOCK == 0 && i + BLOCK <= count && memcmp(now, before, BLOCK * size) == 0) {
            i += BLOCK - 1;
        } else if (memcmp(now, before, size) != 0) {
            if (ledger->writers[i])
                return FAIL(&loops->trouble, LKS_INVALID,
                            "tasks %" PRId64 " and %" PRId64 " both write element %s of output %d",
                            ledger->writers[i] - 1, task, element_index_text(t, i).text, output);
            loops->writers[output][i] = ledger->writers[i] = task + 1;
            memcpy(ledger->after + (size_t)i * size, now, size);
            memcpy(now, before, size);
        }
    }
    return LKS_OK;
}

static lks_status open_ledger(struct loops *loops, int output, struct ledger *ledger)
{
    const lks_tensor *t = &loops->outputs[output];
    size_t bytes = lks_tensor_bytes(t);
    lks_error *err = &loops->trouble;
    if (!loops->writers[output])
        TRY(ARENA_NEW(loops->arena, loops->writers[output], tensor_count(t), err));
    TRY(ARENA_NEW(loops->arena, ledger->writers, tensor_count(t), err));
    TRY(ARENA_NEW(loops->arena, ledger->before, bytes, err));
    TRY(ARENA_NEW(loops->arena, ledger->after, bytes, err));
    memcpy(ledger->before, t->data, bytes);
    memcpy(ledger->after, t->data, bytes);
    return LKS_OK;
}

static lks_status run_audited(struct loops *loops, const struct loop *loop)
{
    struct ledger *ledgers;
    TRY(ARENA_NEW(loops->arena, ledgers, loops->output_count, &loops->trouble));
    if (!loops->writers)
        TRY(ARENA_NEW(loops->arena, loops->writers, loops->output_count, &loops->trouble));
    for (int o = 0; o < loops->output_count; o++)
        TRY(open_ledger(loops, o, &ledgers[o]));
    for (int64_t task = 0; task < loop->count; task++) {
        loop->task(loop->argument, task, (int)(task % loops->config->threads));
        for (int o = 0; o < loops->output_count; o++)
            TRY(collect(loops, o, &ledgers[o], task));
    }
    for (int o = 0; o < loops->output_count; o++)
        memcpy(loops->outputs[o].data, ledgers[o].after, lks_tensor_bytes(&loops->outputs[o]));
    return LKS_OK;
}

void loops_run(struct loops *loops, int64_t count, lks_task *task, void *argument)
{
    struct loop loop = {count, task, argument};
    if (count <= 0 || loops->trouble.status != LKS_OK)
        return;
    if (loops->config->audit &&
        (double)count * (double)lks_tensor_bytes(loops->outputs) <= MOST_AUDITED_BYTES)
        run_audited(loops, &loop);
    else if (loops->config->schedule)
        run_shuffled(loops, &loop);
    else
        run_on_threads(loops, &loop);
}

void loops_explain_gap(const struct loops *loops, int output, int64_t element, lks_error *err)
{
    const int64_t *writers = loops->writers ? loops->writers[output] : nullptr;
    if (!writers || writers[element])
        return;
    int64_t before = element, after = element, count = tensor_count(&loops->outputs[output]);
    while (before >= 0 && !writers[before])
        before--;
    while (after < count && !writers[after])
        after++;
    error_append(err, "; no task wrote it");
    if (before >= 0)
        error_append(err, ", and task %" PRId64 " stops just before", writers[before] - 1);
    if (after < count)
        error_append(err, ", and task %" PRId64 " starts just after", writers[after] - 1);
}
