/* Runs scripts (conformance/generator/script.h) on the reference, and asserts what comes of them.
 */
#ifndef TESTS_SUPPORT_SCRIPTS_H
#define TESTS_SUPPORT_SCRIPTS_H

#include "model/graph.h"

#define MAX_SCRIPT_OUTPUTS 16

/* Free the outputs with tensors_free. */
struct script_run {
    lks_status status;
    lks_error err;
    int count;
    lks_tensor outputs[MAX_SCRIPT_OUTPUTS];
};

/* A script that cannot be read fails the test. `options` may be NULL. */
struct script_run run_script(const char *script, const lks_run_options *options);

/*
 * The script's outputs have exactly the types, shapes and bits of `expected`, a list of operands:
 *     expect_outputs("Neg([1,-2])", "[-1,2]");
 */
void expect_outputs(const char *script, const char *expected);
/* The same to six digits, or to six places below 1, for values that no short decimal spells. */
void expect_near(const char *script, const char *expected);

/* The reference refuses the script with that status, and a message that contains `words`. */
void expect_refusal(const char *script, lks_status status, const char *words);

#endif
