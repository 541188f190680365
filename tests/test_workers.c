/* A job that crashes, hangs or runs away fails alone, and no worker outlives a run. */
#include "conformance/runner/workers.h"
#include "model/system.h"
#include "tests/support/expect.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define JOB_COUNT 40
#define BAD_JOB 7
#define RUNAWAY_BYTES ((size_t)256 << 20)

struct outcomes {
    void (*misbehave)(void);
    lks_stop stop;
    bool stop_at_first;
    int reports[JOB_COUNT + 1];
    enum fault faults[JOB_COUNT + 1];
    struct verdict bad;
};

static lks_error err;

static void work(void *user, int job, void *note, struct verdict *verdict)
{
    const struct outcomes *o = user;
    worker_note(note, &(struct config){.threads = job + 1});
    if (job == BAD_JOB && o->misbehave)
        o->misbehave();
    verdict->outcome = OUTCOME_PASSED;
    verdict->trial_count = job * 6;
    if (job)
        verdict->trials[job * 6 - 1].peak_memory = job;
}

static lks_status done(void *user, int job, struct verdict *verdict, lks_error *)
{
    struct outcomes *o = user;
    o->reports[job]++;
    o->faults[job] = verdict->failure.fault;
    if (job == BAD_JOB || job == JOB_COUNT)
        o->bad = *verdict;
    if (verdict->outcome == OUTCOME_PASSED && job)
        assert_int_equal(verdict->trials[job * 6 - 1].peak_memory, job);
    if (o->stop_at_first)
        lks_stop_request(&o->stop);
    return LKS_OK;
}

static lks_status run(struct outcomes *o, int workers, double timeout_ms, size_t max_memory)
{
    struct jobs jobs = {JOB_COUNT, workers, timeout_ms, max_memory, &o->stop, work, done, o};
    lks_status status = workers_run(&jobs, &err);
    assert_int_equal(waitpid(-1, nullptr, WNOHANG), -1);
    assert_int_equal(errno, ECHILD);
    return status;
}

static void expect_one_fault(const struct outcomes *o, enum fault fault, const char *words)
{
    for (int job = 0; job < JOB_COUNT; job++) {
        assert_int_equal(o->reports[job], 1);
        assert_int_equal(o->faults[job], job == BAD_JOB ? fault : FAULT_NONE);
    }
    assert_contains(o->bad.message, words);
}

static void each_job_is_reported_once_and_whole(void **)
{
    for (int workers = 1; workers < 100; workers *= 7) {
        struct outcomes o = {0};
        assert_ok(run(&o, workers, 1e9, SIZE_MAX), err);
        expect_one_fault(&o, FAULT_NONE, "");
        assert_int_equal(o.reports[JOB_COUNT], 0);
    }
}

static void crash(void)
{
    raise(SIGKILL);
}

static void leave(void)
{
    _exit(0);
}

static void a_crash_fails_its_job_and_names_the_configuration(void **)
{
    struct outcomes o = {crash};
    assert_ok(run(&o, 1, 1e9, SIZE_MAX), err);
    expect_one_fault(&o, FAULT_CRASH, "signal 9");
    assert_int_equal(o.bad.failure.config.threads, BAD_JOB + 1);
    o = (struct outcomes){leave};
    assert_ok(run(&o, 3, 1e9, SIZE_MAX), err);
    expect_one_fault(&o, FAULT_CRASH, "status 0");
}

static void hang(void)
{
    for (;;)
        pause();
}

/* A busy machine may time other jobs out too, so only the hung one's fault is asserted. */
static void a_hang_is_ended_and_the_run_goes_on(void **)
{
    struct outcomes o = {hang};
    assert_ok(run(&o, 1, 400, SIZE_MAX), err);
    assert_int_equal(o.faults[BAD_JOB], FAULT_HANG);
    for (int job = 0; job < JOB_COUNT; job++)
        assert_int_equal(o.reports[job], 1);
}

static void run_away(void)
{
    size_t size = 2 * system_resident_memory() + RUNAWAY_BYTES;
    char *bytes = mmap(nullptr, size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (size_t i = 0; i < size; i += 4096)
        bytes[i] = 1;
    hang();
}

static void a_runaway_allocation_is_ended(void **)
{
    struct outcomes o = {run_away};
    assert_ok(run(&o, 2, 1e9, 2 * system_resident_memory() + RUNAWAY_BYTES / 2), err);
    expect_one_fault(&o, FAULT_MEMORY, "too much memory");
}

static void fail_now(void)
{
    _exit(23);
}

static void fail_at_exit(void)
{
    assert_int_equal(atexit(fail_now), 0);
}

static void a_failure_at_a_workers_exit_is_reported(void **)
{
    struct outcomes o = {fail_at_exit};
    assert_ok(run(&o, 2, 1e9, SIZE_MAX), err);
    expect_one_fault(&o, FAULT_NONE, "status 23");
    assert_int_equal(o.faults[JOB_COUNT], FAULT_CRASH);
}

static void a_stop_leaves_no_worker(void **)
{
    struct outcomes o = {hang, .stop_at_first = true};
    assert_int_equal(run(&o, 2, 1e9, SIZE_MAX), LKS_CANCELLED);
    assert_int_equal(o.reports[BAD_JOB], 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_job_is_reported_once_and_whole),
        cmocka_unit_test(a_crash_fails_its_job_and_names_the_configuration),
        cmocka_unit_test(a_hang_is_ended_and_the_run_goes_on),
        cmocka_unit_test(a_runaway_allocation_is_ended),
        cmocka_unit_test(a_failure_at_a_workers_exit_is_reported),
        cmocka_unit_test(a_stop_leaves_no_worker),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
