/* lockstep serve: be an engine for another Lockstep. */
#include "cli/command.h"

#include "conformance/engines/server.h"
#include "conformance/text.h"

#include <signal.h>

static int run(const struct options *options)
{
    const struct foreign *foreign = options->subject->foreign;
    char description[sizeof foreign->description] = "";
    TEXT_ADD(description, "Lockstep " LKS_VERSION ", %s",
             foreign ? foreign->description : options->subject->name);
    struct server server = {.subject = options->subject,
                            .math = options->math,
                            .arithmetic = options->math == LKS_MATH_FAST ? "winograd"
                                          : foreign                      ? "plain"
                                                                         : "exact",
                            .description = description,
                            .load = lks_model_load};
    lks_error err;
    /* It has nothing to finish, and spends its time waiting for input. */
    signal(SIGINT, SIG_DFL);
    signal(SIGTERM, SIG_DFL);
    if (options_setup(options, &server.setup, &err) != LKS_OK ||
        server_run(&server, &err) != LKS_OK)
        return command_error(&err);
    return STATUS_PASSED;
}

const struct command serve_command = {
    "serve",
    "",
    "Be an engine for another Lockstep, on standard input and output",
    "Speaks the protocol of --engine exec:COMMAND. That checks a build for another\n"
    "machine, or holds one release to another's bits.\n\n"
    "  lockstep conform --engine 'exec:ssh board lockstep serve'\n"
    "  lockstep check superpoint --engine 'exec:old/lockstep serve'",
    .options = WITH(ENGINE) | WITH(ISA) | WITH(MATH) | WITH(MAX_MEMORY),
    .run = run};
