/* The thread pool's hand-overs. A lost wake-up shows as a hang, and a race under `make tsan`. */
#include "optimized/run/pool.h"
#include "tests/support/expect.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <unistd.h>

#define TASKS 12
#define NAP_US 2000

static lks_error err;

/* Relaxed, so that the test orders nothing that the pool should. */
#define PEEK(flag) atomic_load_explicit(flag, memory_order_relaxed)
#define SET(flag, value) atomic_store_explicit(flag, value, memory_order_relaxed)

/* Set by the thread that has this when it has decided to sleep. */
static thread_local atomic_bool *drowsy;

/* The linker sends waits here. The nap widens the gap in which a signal could be lost. */
int __real_pthread_cond_wait(pthread_cond_t *cond, pthread_mutex_t *lock);
int __wrap_pthread_cond_wait(pthread_cond_t *cond, pthread_mutex_t *lock);
int __wrap_pthread_cond_wait(pthread_cond_t *cond, pthread_mutex_t *lock)
{
    if (drowsy)
        SET(drowsy, true);
    usleep(NAP_US);
    return __real_pthread_cond_wait(cond, lock);
}

struct outing {
    struct pool *pool;
    int runs[TASKS], wrong;
    atomic_bool helped, leader_is_drowsy;
};

/* A worker must wake and take a task, and it finishes just as the leader falls asleep. */
static void straggle(void *context, int32_t task, int worker)
{
    struct outing *o = context;
    if (worker > 0)
        SET(&o->helped, true);
    while (!PEEK(worker > 0 ? &o->leader_is_drowsy : &o->helped))
        usleep(50);
    o->runs[task]++;
}

static void lead(void *context)
{
    struct outing *o = context;
    drowsy = &o->leader_is_drowsy;
    pool_run(o->pool, TASKS, straggle, o);
    drowsy = nullptr;
    for (int task = 0; task < TASKS; task++)
        o->wrong += o->runs[task] != 1;
}

static void tick(void *)
{
}

/* Pauses of each length find the workers awake, about to sleep, and asleep. */
static void expect_hand_overs(const struct pool_options *options)
{
    for (unsigned pause = 0; pause <= 4 * NAP_US; pause = 2 * pause + NAP_US / 2) {
        struct pool *pool;
        assert_ok(pool_create(options, &pool, &err), err);
        for (int round = 0; round < 2; round++) {
            struct outing o = {pool};
            usleep(pause);
            pool_lead(pool, lead, round ? tick : nullptr, &o);
            assert_true(o.helped && o.runs[0] == 1);
            assert_int_equal(o.wrong, 0);
        }
        usleep(pause);
        pool_free(pool);
    }
}

static void no_wake_up_is_lost_when_the_caller_leads(void **)
{
    expect_hand_overs(&(struct pool_options){2});
    expect_hand_overs(&(struct pool_options){4});
}

#ifdef __linux__
static void no_wake_up_is_lost_when_a_worker_leads(void **)
{
    int cpu = sched_getcpu();
    expect_hand_overs(&(struct pool_options){3, .cpus = &cpu, .cpu_count = 1});
}
#endif

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_wake_up_is_lost_when_the_caller_leads),
#ifdef __linux__
        cmocka_unit_test(no_wake_up_is_lost_when_a_worker_leads),
#endif
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
