#include "cli/help.h"

#include "conformance/builtin.h"
#include "conformance/text.h"

const struct command *const commands[] = {
    &conform_command,       &golden_record_command,
    &golden_verify_command, &check_command,
    &fuzz_command,          &shrink_command,
    &corpus_command,        &run_command,
    &inspect_command,       &bench_command,
    &convert_command,       &serve_command,
    &describe_command,      nullptr,
};

void help_models(FILE *out, const char *between)
{
    for (int i = 0; builtin_name(i); i++)
        fprintf(out, "%s%s", i ? between : "", builtin_name(i));
}

void help_overview(FILE *out)
{
    fputs(HELP_PURPOSE "\n\nUsage: lockstep COMMAND [ARGUMENTS] [OPTIONS]\n\n", out);
    for (int i = 0; commands[i]; i++)
        fprintf(out, "  %-14s %s\n", commands[i]->name, commands[i]->summary);
    fputs("\n" HELP_MODEL "\n  ", out);
    help_models(out, ", ");
    fputs("\n\nExit status: " HELP_STATUS "\n\n"
          "See 'lockstep COMMAND --help' and 'lockstep --version'.\n",
          out);
}

void help_version(void)
{
    printf("lockstep %s\ninstruction sets:", LKS_VERSION);
    for (int i = 0; lks_engine_isa(i); i++)
        printf(" %s", lks_engine_isa(i));
    printf("\n");
}

void help_command(const struct command *command)
{
    printf("Usage: lockstep %s %s%s[OPTIONS]\n\n%s.\n\n%s\n\nOptions:\n", command->name,
           command->arguments, command->arguments[0] ? " " : "", command->summary,
           command->details);
    for (const struct option_row *row = nullptr; (row = option_after(command->options, row));) {
        char usage[64] = "";
        TEXT_ADD(usage, "--%s %s", row->name, row->value ? row->value : "");
        printf("  %-21s %s\n", usage, row->help);
    }
    printf("  %-21s %s\n", "--help", "show this help");
}
