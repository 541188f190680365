#include "optimized/run/pool.h"

#include "model/fpmode.h"
#include "model/integers.h"
#include "model/memory.h"
#include "model/random.h"
#include "model/system.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>

/* A thread with nothing to do polls for this long before it sleeps, giving way to any other. */
#define SPIN_MS 0.2
#define POLLS_PER_YIELD 1024
#define TICK_NS 20000000
#define STACK_BYTES (2 << 20)

/*
 * Each worker has a share of a job's tasks, which it takes from the front, so that it meets the
 * same part of the data in job after job. Those who run out take from the back of the others'.
 */
struct worker {
    alignas(64) _Atomic uint64_t share; /* first task << 32 | end */
    struct pool *pool;
    pthread_t thread;
    int number;
};

/* Something to wait for: a thread polls, then sleeps until the bell rings. */
struct bell {
    pthread_cond_t cond;
    atomic_int sleepers;
};

struct pool {
    struct pool_options options;
    struct random order;
    int started; /* workers from first_worker up to this have threads */

    /* The job is read only by a thread that holds one of its tasks. */
    void (*run)(void *context, int32_t task, int worker);
    void *context;
    alignas(64) atomic_int unfinished;
    alignas(64) atomic_uint jobs;
    atomic_bool in_run, closing;

    pthread_mutex_t lock;
    struct bell work, done;

    /* Under the lock. */
    pthread_cond_t request, reply;
    void (*lead)(void *context);
    void *lead_context;
    int configured;
    lks_error failure;

    struct worker workers[];
};

bool pool_delegates(const struct pool *pool)
{
    return !pool->options.schedule && (pool->options.background || pool->options.cpu_count > 0);
}

static int first_worker(const struct pool *pool)
{
    return pool_delegates(pool) ? 0 : 1;
}

static void ring(struct pool *pool, struct bell *bell, int wanted)
{
    int sleepers = atomic_load(&bell->sleepers);
    if (sleepers == 0)
        return;
    /* A thread that has counted itself is asleep by the time the lock is free. */
    pthread_mutex_lock(&pool->lock);
    pthread_mutex_unlock(&pool->lock);
    if (wanted >= sleepers)
        pthread_cond_broadcast(&bell->cond);
    else
        for (int i = 0; i < wanted; i++)
            pthread_cond_signal(&bell->cond);
}

static void await(struct pool *pool, struct bell *bell, bool (*ready)(struct pool *, unsigned),
                  unsigned seen)
{
    double start = system_now_ms();
    while (atomic_load(&pool->in_run) && system_now_ms() - start < SPIN_MS) {
        for (int i = 0; i < POLLS_PER_YIELD; i++)
            if (ready(pool, seen))
                return;
        sched_yield();
    }
    pthread_mutex_lock(&pool->lock);
    atomic_fetch_add(&bell->sleepers, 1);
    while (!ready(pool, seen))
        pthread_cond_wait(&bell->cond, &pool->lock);
    atomic_fetch_sub(&bell->sleepers, 1);
    pthread_mutex_unlock(&pool->lock);
}

static bool has_news(struct pool *pool, unsigned seen)
{
    return atomic_load(&pool->jobs) != seen;
}

static bool is_finished(struct pool *pool, unsigned)
{
    return atomic_load(&pool->unfinished) == 0;
}

/* A task from one end of a share, or -1. */
static int32_t claim(struct worker *owner, bool front)
{
    uint64_t share = atomic_load(&owner->share);
    for (;;) {
        int32_t first = (int32_t)(share >> 32), end = (int32_t)(share & UINT32_MAX);
        if (first >= end)
            return -1;
        uint64_t rest = front ? share + (UINT64_C(1) << 32) : share - 1;
        if (atomic_compare_exchange_weak(&owner->share, &share, rest))
            return front ? first : end - 1;
    }
}

static void take_tasks(struct pool *pool, int number)
{
    int threads = pool->options.threads, finished = 0;
    for (int i = 0; i < threads; i++) {
        struct worker *owner = &pool->workers[(number + i) % threads];
        for (int32_t task; (task = claim(owner, i == 0)) >= 0; finished++)
            pool->run(pool->context, task, number);
    }
    if (finished && atomic_fetch_sub(&pool->unfinished, finished) == finished)
        ring(pool, &pool->done, 1);
}

/* Visits the tasks in steps of a drawn size that shares no factor with their count. */
static void replay(struct pool *pool, int32_t count)
{
    int64_t task = random_between(&pool->order, 0, count - 1), step;
    do
        step = random_between(&pool->order, 1, count);
    while (greatest_common_divisor(step, count) != 1);
    for (int32_t i = 0; i < count; i++, task = (task + step) % count)
        pool->run(pool->context, (int32_t)task,
                  (int)random_between(&pool->order, 0, pool->options.threads - 1));
}

void pool_run(struct pool *pool, int32_t count,
              void (*run)(void *context, int32_t task, int worker), void *context)
{
    int64_t sharing = min64(pool->options.threads, count);
    pool->run = run;
    pool->context = context;
    if (pool->options.schedule && count > 0) {
        replay(pool, count);
        return;
    }
    if (sharing <= 1) {
        for (int32_t task = 0; task < count; task++)
            run(context, task, 0);
        return;
    }
    atomic_store(&pool->unfinished, count);
    for (int64_t i = 0; i < sharing; i++)
        atomic_store(&pool->workers[i].share,
                     (uint64_t)(count * i / sharing) << 32 | (uint64_t)(count * (i + 1) / sharing));
    atomic_fetch_add(&pool->jobs, 1);
    ring(pool, &pool->work, (int)sharing - 1);
    take_tasks(pool, 0);
    if (!is_finished(pool, 0))
        await(pool, &pool->done, is_finished, 0);
}

static void lead_here(struct pool *pool, void (*lead)(void *context), void *context)
{
    pool->order = (struct random){pool->options.schedule};
    atomic_store(&pool->in_run, true);
    lead(context);
    atomic_store(&pool->in_run, false);
}

void pool_lead(struct pool *pool, void (*lead)(void *context), void (*tick)(void *context),
               void *context)
{
    if (!pool_delegates(pool)) {
        lead_here(pool, lead, context);
        return;
    }
    pthread_mutex_lock(&pool->lock);
    pool->lead = lead;
    pool->lead_context = context;
    pthread_cond_signal(&pool->request);
    while (pool->lead) {
        if (!tick) {
            pthread_cond_wait(&pool->reply, &pool->lock);
            continue;
        }
        struct timespec until;
        clock_gettime(CLOCK_REALTIME, &until);
        until.tv_sec += (until.tv_nsec + TICK_NS) / 1000000000;
        until.tv_nsec = (until.tv_nsec + TICK_NS) % 1000000000;
        pthread_cond_timedwait(&pool->reply, &pool->lock, &until);
        pthread_mutex_unlock(&pool->lock);
        tick(context);
        pthread_mutex_lock(&pool->lock);
    }
    pthread_mutex_unlock(&pool->lock);
}

static void serve_as_leader(struct pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    while (!atomic_load(&pool->closing)) {
        if (!pool->lead) {
            pthread_cond_wait(&pool->request, &pool->lock);
            continue;
        }
        pthread_mutex_unlock(&pool->lock);
        lead_here(pool, pool->lead, pool->lead_context);
        pthread_mutex_lock(&pool->lock);
        pool->lead = nullptr;
        pthread_cond_signal(&pool->reply);
    }
    pthread_mutex_unlock(&pool->lock);
}

/* Gives the calling worker its priority and processors, and tells the pool's creator. */
static void configure(struct pool *pool)
{
    const struct pool_options *options = &pool->options;
    lks_error err;
    bool failed =
        (options->cpu_count && system_pin_thread(options->cpus, options->cpu_count, &err)) ||
        (options->background && system_enter_background(&err));
    pthread_mutex_lock(&pool->lock);
    if (failed)
        pool->failure = err;
    if (first_worker(pool) + ++pool->configured == options->threads)
        pthread_cond_signal(&pool->reply);
    pthread_mutex_unlock(&pool->lock);
}

static void *worker_main(void *argument)
{
    struct worker *self = argument;
    struct pool *pool = self->pool;
    fpmode_enter();
    configure(pool);
    if (self->number == 0) {
        serve_as_leader(pool);
        return nullptr;
    }
    for (;;) {
        unsigned seen = atomic_load(&pool->jobs);
        if (atomic_load(&pool->closing))
            return nullptr;
        if (atomic_load(&pool->in_run))
            take_tasks(pool, self->number);
        await(pool, &pool->work, has_news, seen);
    }
}

/* Workers block the signals that are sent to a process, which are the application's business. */
static int start_threads(struct pool *pool)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};
    sigset_t blocked, saved;
    sigfillset(&blocked);
    for (int i = 0; i < COUNT_OF(faults); i++)
        sigdelset(&blocked, faults[i]);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_sigmask(SIG_SETMASK, &blocked, &saved);
    int error = 0;
    while (!error && pool->started < pool->options.threads) {
        struct worker *worker = &pool->workers[pool->started];
        error = pthread_create(&worker->thread, &attributes, worker_main, worker);
        pool->started += !error;
    }
    pthread_sigmask(SIG_SETMASK, &saved, nullptr);
    pthread_attr_destroy(&attributes);
    return error;
}

static lks_status start(struct pool *pool, lks_error *err)
{
    int error = pool->options.schedule ? 0 : start_threads(pool);
    if (error)
        return FAIL(err, LKS_RESOURCES, "could not start thread %d of %d: %s; try fewer threads",
                    pool->started + 1, pool->options.threads, strerror(error));
    pthread_mutex_lock(&pool->lock);
    /* Otherwise, on a busy machine, threads would still be starting when a short run returns. */
    while (first_worker(pool) + pool->configured < pool->started)
        pthread_cond_wait(&pool->reply, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
    if (pool->failure.status != LKS_OK)
        *err = pool->failure;
    return pool->failure.status;
}

lks_status pool_create(const struct pool_options *options, struct pool **pool, lks_error *err)
{
    size_t bytes = sizeof **pool + (size_t)options->threads * sizeof(struct worker);
    struct pool *p = memory_alloc(nullptr, bytes, 1, err);
    *pool = nullptr;
    if (!p)
        return error_status(err);
    memset(p, 0, bytes);
    p->options = *options;
    p->started = first_worker(p);
    pthread_mutex_init(&p->lock, nullptr);
    pthread_cond_init(&p->work.cond, nullptr);
    pthread_cond_init(&p->done.cond, nullptr);
    pthread_cond_init(&p->request, nullptr);
    pthread_cond_init(&p->reply, nullptr);
    for (int i = 0; i < options->threads; i++) {
        p->workers[i].pool = p;
        p->workers[i].number = i;
    }
    lks_status status = start(p, err);
    if (status == LKS_OK)
        *pool = p;
    else
        pool_free(p);
    return status;
}

void pool_free(struct pool *pool)
{
    if (!pool)
        return;
    pthread_mutex_lock(&pool->lock);
    atomic_store(&pool->closing, true);
    atomic_fetch_add(&pool->jobs, 1);
    pthread_cond_broadcast(&pool->work.cond);
    pthread_cond_signal(&pool->request);
    pthread_mutex_unlock(&pool->lock);
    for (int i = first_worker(pool); i < pool->started; i++)
        pthread_join(pool->workers[i].thread, nullptr);
    pthread_cond_destroy(&pool->work.cond);
    pthread_cond_destroy(&pool->done.cond);
    pthread_cond_destroy(&pool->request);
    pthread_cond_destroy(&pool->reply);
    pthread_mutex_destroy(&pool->lock);
    memory_free(pool);
}
