/* The lockstep command: finds the command that was asked for, reads its options and runs it. */
#include "cli/help.h"
#include "cli/overwrite.h"

#include "conformance/report/escape.h"
#include "model/system.h"

#include <string.h>

/* How many of the words spell the command's name; 0 if they do not. */
static int match(const struct command *command, int count, char **words)
{
    size_t length = strcspn(command->name, " ");
    if (strlen(words[0]) != length || strncmp(words[0], command->name, length) != 0)
        return 0;
    if (!command->name[length])
        return 1;
    return count > 1 && strcmp(words[1], command->name + length + 1) == 0 ? 2 : 0;
}

static lks_status read_options(const struct command *command, struct options *options, int count,
                               char **words, lks_error *err)
{
    TRY(options_parse(options, command->options, count, words, err));
    if (options->help)
        return LKS_OK;
    if (options->math == LKS_MATH_FAST && command->precise_only)
        return FAIL(err, LKS_INVALID, "--math fast: %s", command->precise_only);
    bool lacks_output = !options->output && strstr(command->arguments, "--output");
    if (options->arguments.count < command->min_arguments || lacks_output)
        return FAIL(err, LKS_INVALID, "usage: lockstep %s %s", command->name, command->arguments);
    if (options->arguments.count > command->max_arguments)
        return FAIL(err, LKS_INVALID, "unexpected argument '%s'",
                    options->arguments.items[command->max_arguments]);
    return overwrite_check_reports(options, err);
}

/* A setting that never reaches the engine must not appear in a verdict on it. */
static lks_status suit_foreign(const struct command *command, const struct options *options,
                               lks_error *err)
{
    if (options->math == LKS_MATH_FAST && !options->engine.exact)
        return FAIL(err, LKS_INVALID, "--math fast is Lockstep's own arithmetic. %s",
                    command->options & WITH(EXACT)
                        ? "Add --exact to hold this engine to its bits, or declare the engine's "
                          "own with --arithmetic"
                        : "Choose another engine's in its own command");
    if (options->isa)
        return FAIL(
            err, LKS_INVALID,
            "--isa is for Lockstep's own engine; choose another engine's in its own command");
    for (int c = 0; c < options->config_count; c++) {
        struct config taken = subject_config(options->subject, options->configs[c]);
        struct config_text all = config_text(&options->configs[c]);
        if (strcmp(config_text(&taken).text, all.text) != 0)
            return FAIL(err, LKS_INVALID, "this engine takes only %s of the configuration %s",
                        config_text(&taken).text, all.text);
    }
    return LKS_OK;
}

static int run(const struct command *command, struct options *options, int count, char **words)
{
    lks_error err;
    if (read_options(command, options, count, words, &err) != LKS_OK) {
        error_append(&err, "\nSee 'lockstep %s --help'.", command->name);
        return command_error(&err);
    }
    if (options->help) {
        help_command(command);
        return STATUS_PASSED;
    }
    options->engine.timeout_ms = options->timeout_s * 1e3;
    options->engine.stop = command_stop();
    if (engine_named(&options->engine, &options->arena, &options->subject, &err) != LKS_OK)
        return command_error(&err);
    if (options->subject->foreign && suit_foreign(command, options, &err) != LKS_OK)
        return command_error(&err);
    return command->run(options);
}

static bool asks_for_help(const char *word)
{
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0;
}

/* Words that name no command, though the first may start the names of several. */
static int explain(int count, char **words)
{
    bool help = asks_for_help(words[count - 1]), known = false;
    size_t length = strlen(words[0]);
    for (int i = 0; commands[i]; i++) {
        const struct command *command = commands[i];
        if (strncmp(command->name, words[0], length) == 0 && command->name[length] == ' ') {
            fprintf(help ? stdout : stderr, "Usage: lockstep %s %s\n  %s\n", command->name,
                    command->arguments, command->summary);
            known = true;
        }
    }
    if (!known)
        print_plain(stderr, "lockstep: there is no command '%s'; see 'lockstep --help'\n",
                    words[0]);
    return known && help ? STATUS_PASSED : STATUS_INVALID;
}

static int dispatch(struct options *options, int count, char **words)
{
    lks_error err;
    if (system_check_processor(&err) != LKS_OK)
        return command_error(&err);
    bool help = count > 0 && asks_for_help(words[0]);
    if (count - help < 1) {
        help_overview(help ? stdout : stderr);
        return help ? STATUS_PASSED : STATUS_INVALID;
    }
    if (strcmp(words[0], "--version") == 0) {
        help_version();
        return STATUS_PASSED;
    }
    options->help = help;
    count -= help;
    words += help;
    for (int i = 0; commands[i]; i++) {
        int used = match(commands[i], count, words);
        if (used)
            return run(commands[i], options, count - used, words + used);
    }
    return explain(count, words);
}

int main(int argc, char **argv)
{
    struct options options = {.program = argv[0]};
    command_begin();
    int status = dispatch(&options, argc - 1, argv + 1);
    arena_free(&options.arena);
    return command_end(status);
}
