#include "conformance/runner/workers.h"

#include "conformance/subject.h"
#include "conformance/text.h"
#include "model/integers.h"
#include "model/system.h"
#include "model/watch.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define TICK_MS 20
/* A longer gap between two ticks means that we were suspended, and is not held against a job. */
#define LONGEST_TICK_MS 250
#define NO_JOB (-1)

/* What a worker is doing. The caller reads more than `beats` only once the worker is dead. */
struct note {
    atomic_uint beats;
    int job;
    bool has_config;
    struct config config;
    char remark[REMARK_SIZE];
};

/* Memory that all the processes share. */
struct board {
    atomic_int next_job;
    struct note notes[];
};

struct message {
    size_t size; /* of the part that is sent */
    int job;
    struct verdict verdict;
};

struct worker {
    pid_t pid; /* 0 if none is running */
    int pipe;
    unsigned beats;
    double quiet_ms;
    enum fault ended_for; /* why we killed it */
    size_t resident, received;
    int last_done;
    struct message message;
};

struct crew {
    const struct jobs *jobs;
    struct board *board;
    struct worker *workers;
    struct pollfd *polls;
    int count;
    lks_error *err;
};

void worker_note(void *note, const struct config *config)
{
    struct note *n = note;
    n->has_config = config != nullptr;
    if (config)
        n->config = *config;
    n->beats++;
}

char *worker_remark(void *note)
{
    return ((struct note *)note)->remark;
}

static bool send_all(int fd, const void *bytes, size_t size)
{
    for (size_t sent = 0; sent < size;) {
        ssize_t count = write(fd, (const char *)bytes + sent, size - sent);
        if (count < 0 && errno != EINTR)
            return false;
        sent += (size_t)max64(count, 0);
    }
    return true;
}

/* A worker's whole life. It leaves by exit, where sanitizers and profilers finish their work. */
[[noreturn]] static void serve(const struct crew *crew, int w, int fd)
{
    const struct jobs *jobs = crew->jobs;
    struct note *note = &crew->board->notes[w];
    struct message *message = &crew->workers[w].message;
    signal(SIGINT, SIG_IGN);
    system_end_with_parent();
    dup2(STDERR_FILENO, STDOUT_FILENO); /* a plug-in's printing must stay out of the results */
    for (int other = 0; other < crew->count; other++)
        if (crew->workers[other].pid)
            close(crew->workers[other].pipe);

    while ((message->job = crew->board->next_job++) < jobs->count) {
        note->job = message->job;
        note->remark[0] = 0;
        worker_note(note, nullptr);
        verdict_clear(&message->verdict);
        jobs->work(jobs->user, message->job, note, &message->verdict);
        message->size = offsetof(struct message, verdict) + verdict_size(&message->verdict);
        if (!send_all(fd, message, message->size))
            _exit(EXIT_FAILURE);
    }
    exit(EXIT_SUCCESS);
}

static lks_status start(struct crew *crew, int w)
{
    struct worker *worker = &crew->workers[w];
    int ends[2];
    if (pipe(ends) != 0)
        return FAIL(crew->err, LKS_RESOURCES, "cannot make a pipe: %s; try fewer jobs",
                    strerror(errno));
    crew->board->notes[w].job = worker->last_done = NO_JOB;
    worker->pipe = ends[0];
    worker->quiet_ms = 0;
    worker->ended_for = FAULT_NONE;
    worker->received = 0;
    fflush(nullptr);
    pid_t pid = fork();
    if (pid == 0) {
        close(ends[0]);
        serve(crew, w, ends[1]);
    }
    int reason = errno;
    close(ends[1]);
    if (pid < 0) {
        close(ends[0]);
        return FAIL(crew->err, LKS_RESOURCES, "cannot start a worker: %s; try fewer jobs",
                    strerror(reason));
    }
    worker->pid = pid;
    return LKS_OK;
}

static int reap(struct worker *worker)
{
    int status = 0;
    while (waitpid(worker->pid, &status, 0) < 0 && errno == EINTR)
        continue;
    close(worker->pipe);
    worker->pid = 0;
    return status;
}

static void explain_end(const struct crew *crew, struct worker *worker, const struct config *config,
                        int status)
{
    struct verdict *verdict = &worker->message.verdict;
    verdict_clear(verdict);
    if (worker->ended_for == FAULT_HANG)
        verdict_fail(verdict, FAULT_HANG, config, "no result after %g s",
                     crew->jobs->timeout_ms / 1000);
    else if (worker->ended_for == FAULT_MEMORY)
        verdict_fail(verdict, FAULT_MEMORY, config, "it was ended for taking too much memory");
    else if (WIFSIGNALED(status))
        verdict_fail(verdict, FAULT_CRASH, config, "it was ended by signal %d (%s)",
                     WTERMSIG(status), strsignal(WTERMSIG(status)));
    else
        verdict_fail(verdict, FAULT_CRASH, config, "its process exited with status %d",
                     WEXITSTATUS(status));
}

/* Accounts for a worker whose pipe has closed. */
static lks_status bury(struct crew *crew, int w)
{
    const struct jobs *jobs = crew->jobs;
    struct worker *worker = &crew->workers[w];
    const struct note *note = &crew->board->notes[w];
    int status = reap(worker);
    bool at_work = note->job != worker->last_done;
    if (!at_work && status == 0)
        return LKS_OK;
    explain_end(crew, worker, at_work && note->has_config ? &note->config : nullptr, status);
    if (at_work && note->remark[0])
        TEXT_ADD(worker->message.verdict.message, " %.*s", REMARK_SIZE, note->remark);
    if (WIFEXITED(status) && WEXITSTATUS(status))
        TEXT_ADD(worker->message.verdict.message, "; any sanitizer's report is on standard error");
    TRY(jobs->done(jobs->user, at_work ? note->job : jobs->count, &worker->message.verdict,
                   crew->err));
    if (note->job == NO_JOB)
        return FAIL(crew->err, LKS_RESOURCES, "a worker ended before its first job");
    return crew->board->next_job < jobs->count ? start(crew, w) : LKS_OK;
}

static lks_status receive(struct crew *crew, int w)
{
    struct worker *worker = &crew->workers[w];
    struct message *message = &worker->message;
    const size_t head = offsetof(struct message, verdict);
    size_t wanted = worker->received < head ? head : message->size;
    if (wanted > sizeof *message || wanted <= worker->received) {
        kill(worker->pid, SIGKILL);
        return bury(crew, w);
    }
    ssize_t count =
        read(worker->pipe, (char *)message + worker->received, wanted - worker->received);
    if (count <= 0)
        return count < 0 && errno == EINTR ? LKS_OK : bury(crew, w);
    worker->received += (size_t)count;
    if (worker->received <= head || worker->received < message->size)
        return LKS_OK;
    worker->received = 0;
    worker->last_done = message->job;
    return crew->jobs->done(crew->jobs->user, message->job, &message->verdict, crew->err);
}

static void end_for(struct worker *worker, enum fault fault)
{
    worker->ended_for = fault;
    kill(worker->pid, SIGKILL);
}

static void police(struct crew *crew, double elapsed_ms)
{
    struct worker *largest = nullptr;
    size_t resident = 0;
    for (int w = 0; w < crew->count; w++) {
        struct worker *worker = &crew->workers[w];
        if (!worker->pid || worker->ended_for)
            continue;
        unsigned beats = crew->board->notes[w].beats;
        worker->quiet_ms = beats == worker->beats ? worker->quiet_ms + elapsed_ms : 0;
        worker->beats = beats;
        if (worker->quiet_ms > crew->jobs->timeout_ms) {
            end_for(worker, FAULT_HANG);
            continue;
        }
        resident += worker->resident = system_private_memory(worker->pid);
        if (!largest || worker->resident > largest->resident)
            largest = worker;
    }
    if (largest && resident > crew->jobs->max_memory)
        end_for(largest, FAULT_MEMORY);
}

static lks_status supervise(struct crew *crew)
{
    struct watch watch = watch_start(&(lks_run_options){crew->jobs->stop});
    double last_tick = system_now_ms();
    for (int w = 0; w < crew->count; w++)
        TRY(start(crew, w));
    for (;;) {
        int running = 0;
        for (int w = 0; w < crew->count; w++) {
            const struct worker *worker = &crew->workers[w];
            crew->polls[w] = (struct pollfd){worker->pid ? worker->pipe : -1, POLLIN};
            running += worker->pid != 0;
        }
        if (running == 0)
            return LKS_OK;
        if (poll(crew->polls, (nfds_t)crew->count, TICK_MS) < 0 && errno != EINTR)
            return FAIL(crew->err, LKS_RESOURCES, "cannot wait for workers: %s", strerror(errno));
        TRY(watch_check(&watch, crew->err));
        for (int w = 0; w < crew->count; w++)
            if (crew->polls[w].revents)
                TRY(receive(crew, w));
        double elapsed = system_now_ms() - last_tick;
        if (elapsed >= TICK_MS) {
            police(crew, fmin(elapsed, LONGEST_TICK_MS));
            last_tick += elapsed;
        }
    }
}

static lks_status run_crew(struct crew *crew, struct arena *arena)
{
    TRY(ARENA_NEW(arena, crew->workers, crew->count, crew->err));
    TRY(ARENA_NEW(arena, crew->polls, crew->count, crew->err));
    size_t size = sizeof(struct board) + (size_t)crew->count * sizeof(struct note);
    crew->board = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (crew->board == MAP_FAILED)
        return FAIL(crew->err, LKS_RESOURCES, "cannot share memory: %s", strerror(errno));
    lks_status status = supervise(crew);
    for (int w = 0; w < crew->count; w++)
        if (crew->workers[w].pid) {
            kill(crew->workers[w].pid, SIGKILL);
            reap(&crew->workers[w]);
        }
    munmap(crew->board, size);
    return status;
}

lks_status workers_run(const struct jobs *jobs, lks_error *err)
{
    struct arena arena = {0};
    struct crew crew = {jobs, .count = (int)min64(jobs->workers, jobs->count), .err = err};
    lks_status status = run_crew(&crew, &arena);
    arena_free(&arena);
    return status;
}
