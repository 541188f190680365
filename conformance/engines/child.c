/*
 * The engine shares a new process group with a guardian: a shell that waits for the end of a pipe
 * which only we hold, and then kills that group. So the engine goes however we do.
 */
#include "conformance/engines/child.h"

#include "conformance/clock.h"
#include "model/integers.h"
#include "model/watch.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define TICK_MS 20
/* How long an engine has to finish a run that is no longer wanted, or to exit once it is done. */
#define GRACE_MS 2000

static void read_log(struct child *child)
{
    char text[sizeof child->tail / 2];
    ssize_t count = read(child->log, text, sizeof text);
    if (count == 0) {
        close(child->log);
        child->log = -1;
    }
    size_t length = strlen(child->tail);
    for (ssize_t i = 0; i < count; i++) {
        if (length + 1 == sizeof child->tail) {
            memmove(child->tail, child->tail + sizeof text, length - sizeof text);
            length -= sizeof text;
        }
        child->tail[length++] = (unsigned char)text[i] < ' ' ? ' ' : text[i];
    }
    child->tail[length] = 0;
}

static lks_status police(struct child *child, lks_error *err)
{
    double now = system_now_ms();
    if (now - child->checked_ms < TICK_MS)
        return LKS_OK;
    child->checked_ms = now;
    child->over_memory = system_family_memory(child->pid) > child->max_memory;
    if (child->over_memory)
        return FAIL(err, LKS_LIMIT, "the engine was ended for taking more than %s of memory",
                    size_text(child->max_memory).text);
    struct watch watch = watch_start(child->options);
    if (!watch_fired(&watch))
        child->stopped_ms = now;
    return now - child->stopped_ms > GRACE_MS ? watch_check(&watch, err) : LKS_OK;
}

/* What it prints while we still write cannot be a reply, and must not block it. */
static lks_status wait_for(void *user, bool writing, lks_error *err)
{
    struct child *child = user;
    child->stopped_ms = system_now_ms();
    for (;;) {
        struct pollfd polls[] = {{child->channel.in, POLLIN},
                                 {writing ? child->channel.out : -1, POLLOUT},
                                 {child->log, POLLIN}};
        if (poll(polls, COUNT_OF(polls), TICK_MS) < 0 && errno != EINTR)
            return FAIL(err, LKS_RESOURCES, "cannot wait for the engine: %s", strerror(errno));
        TRY(police(child, err));
        if (polls[2].revents)
            read_log(child);
        if (polls[writing].revents)
            return LKS_OK;
        char stray[4096];
        if (polls[0].revents && read(child->channel.in, stray, sizeof stray) == 0)
            sleep_ms(TICK_MS);
    }
}

/* `streams` become its standard input, output and error; -1 closes one. */
static int spawn(pid_t *pid, const char *const *words, pid_t group, const int streams[3])
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t usual;
    sigemptyset(&usual);
    sigaddset(&usual, SIGPIPE);
    sigaddset(&usual, SIGINT);
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF);
    posix_spawnattr_setpgroup(&attributes, group);
    posix_spawnattr_setsigdefault(&attributes, &usual);
    for (int fd = 0; fd < 3; fd++) {
        if (streams[fd] < 0)
            posix_spawn_file_actions_addclose(&actions, fd);
        else
            posix_spawn_file_actions_adddup2(&actions, streams[fd], fd);
    }
    int code = posix_spawnp(pid, words[0], &actions, &attributes, (char *const *)words, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    *pid = code ? 0 : *pid;
    return code;
}

enum { LIFELINE, REQUESTS, REPLIES, LOG, PIPES };

lks_status child_start(struct child *child, const char *const *words, lks_error *err)
{
    static const char *const guardian[] = {"sh", "-c", "read line; kill -s KILL 0", nullptr};
    int ends[PIPES][2], code = 0;
    memset(ends, -1, sizeof ends);
    for (int p = 0; p < PIPES && !code; p++)
        code = pipe2(ends[p], O_CLOEXEC) ? errno : 0;
    signal(SIGPIPE, SIG_IGN);
    *child = (struct child){child->max_memory, child->options, .lifeline = ends[LIFELINE][1],
                            .log = ends[LOG][0],
                            .channel = {ends[REPLIES][0], ends[REQUESTS][1], wait_for, child}};
    if (!code)
        code = spawn(&child->guardian, guardian, 0, (int[]){ends[LIFELINE][0], -1, -1});
    if (!code)
        code = spawn(&child->pid, words, child->guardian,
                     (int[]){ends[REQUESTS][0], ends[REPLIES][1], ends[LOG][1]});
    for (int p = 0; p < PIPES; p++)
        close(ends[p][p >= REPLIES]);
    fcntl(child->channel.out, F_SETFL, O_NONBLOCK);
    fcntl(child->log, F_SETFL, O_NONBLOCK);
    if (!code)
        return LKS_OK;
    child_stop(child);
    return FAIL(err, LKS_RESOURCES, "cannot start the engine: %s", strerror(code));
}

static void reap(pid_t *pid)
{
    while (*pid && waitpid(*pid, nullptr, 0) < 0 && errno == EINTR)
        continue;
    *pid = 0;
}

void child_stop(struct child *child)
{
    if (!child->channel.wait)
        return;
    if (child->guardian)
        kill(-child->guardian, SIGKILL);
    if (child->pid)
        kill(child->pid, SIGKILL);
    close(child->lifeline);
    close(child->log);
    close(child->channel.in);
    close(child->channel.out);
    child->channel.wait = nullptr;
    reap(&child->pid);
    reap(&child->guardian);
}

void child_explain_end(struct child *child, lks_error *err)
{
    int status = 0;
    bool exited = false;
    for (double start = system_now_ms();
         (!exited || child->log >= 0) && system_now_ms() - start < GRACE_MS;) {
        poll(&(struct pollfd){child->log, POLLIN}, 1, 1);
        if (child->log >= 0)
            read_log(child);
        /* One that was only lent to us cannot be waited for. */
        exited = exited || waitpid(child->pid, &status, WNOHANG) != 0;
    }
    /* A shell gives its command's signal as a status. */
    int signal = WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status) - 128;
    if (!exited)
        error_set(err, LKS_INVALID, "the engine closed its standard input or output");
    else if (signal > 0 && signal < NSIG)
        error_set(err, LKS_INVALID, "the engine was ended by signal %d (%s)", signal,
                  strsignal(signal));
    else
        error_set(err, LKS_INVALID, "the engine exited with status %d", WEXITSTATUS(status));
    size_t length = strlen(child->tail);
    while (length && child->tail[length - 1] == ' ')
        length--;
    if (length)
        error_append(err, "; its last words: %.*s", (int)length, child->tail);
    child->pid = exited ? 0 : child->pid;
    child_stop(child);
}
