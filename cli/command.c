#include "cli/command.h"

#include "cli/terminal.h"
#include "conformance/report/escape.h"

#include <errno.h>
#include <signal.h>
#include <string.h>

static lks_stop stop;
static volatile sig_atomic_t caught;

static void on_signal(int number)
{
    caught = number;
    lks_stop_request(&stop);
}

const lks_stop *command_stop(void)
{
    return &stop;
}

/* A second signal ends the process at once. One that the parent has us ignore stays ignored. */
void command_begin(void)
{
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESETHAND | SA_RESTART}, old;
    for (int i = 0; i < COUNT_OF(signals); i++)
        if (sigaction(signals[i], nullptr, &old) == 0 && old.sa_handler != SIG_IGN)
            sigaction(signals[i], &action, nullptr);
    /* A file over the size limit is then a failed write, and its temporary is removed. */
    signal(SIGXFSZ, SIG_IGN);
    progress_begin();
}

int command_end(int status)
{
    progress_clear();
    if (fflush(stdout) != 0 || ferror(stdout)) {
        fprintf(stderr, "lockstep: cannot write to standard output: %s\n", strerror(errno));
        status = status == STATUS_PASSED ? STATUS_UNSUPPORTED : status;
    }
    if (caught)
        raise(caught);
    return status;
}

int command_error(const lks_error *err)
{
    progress_clear();
    fflush(stdout);
    print_plain(stderr, "lockstep: %s\n", err->message);
    return err->status == LKS_INVALID ? STATUS_INVALID : STATUS_UNSUPPORTED;
}
