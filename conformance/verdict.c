#include "conformance/verdict.h"

#include "conformance/text.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void verdict_clear(struct verdict *verdict)
{
    memset(verdict, 0, offsetof(struct verdict, trials));
    verdict->outcome = OUTCOME_SKIPPED;
}

void verdict_fail(struct verdict *verdict, enum fault fault, const struct config *config,
                  const char *format, ...)
{
    if (verdict->outcome == OUTCOME_FAILED)
        return;
    verdict->outcome = OUTCOME_FAILED;
    verdict->refusal = LKS_OK;
    verdict->failure = (struct failure){.fault = fault};
    if (config)
        verdict->failure.config = *config;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(verdict->message, sizeof verdict->message, format, arguments);
    va_end(arguments);
}

void verdict_skip(struct verdict *verdict, const lks_error *err)
{
    if (verdict->outcome == OUTCOME_FAILED)
        return;
    verdict->outcome = OUTCOME_SKIPPED;
    verdict->refusal = err->status;
    verdict->message[0] = 0;
    TEXT_ADD(verdict->message, "%s", err->message);
}

void accuracy_add(struct accuracy *sum, const struct accuracy *part)
{
    sum->worst = fmax(sum->worst, part->worst);
    sum->squares += part->squares;
    sum->measured += part->measured;
    sum->undecidable += part->undecidable;
    sum->open += part->open;
}

double accuracy_rms(const struct accuracy *accuracy)
{
    return accuracy->measured ? sqrt(accuracy->squares / (double)accuracy->measured) : 0;
}

const char *outcome_name(enum outcome outcome)
{
    static const char *const names[] = {"passed", "failed", "skipped"};
    return names[outcome];
}

const char *fault_name(enum fault fault)
{
    static const char *const names[] = {
        [FAULT_NONE] = "none",
        [FAULT_UNWRITTEN] = "unwritten",
        [FAULT_WRONG] = "wrong",
        [FAULT_UNSTABLE] = "unstable",
        [FAULT_LATE] = "late-write",
        [FAULT_OVERRUN] = "overrun",
        [FAULT_INPUT] = "input-changed",
        [FAULT_WEIGHT] = "weight-changed",
        [FAULT_MODE] = "mode-changed",
        [FAULT_MEMORY] = "over-budget",
        [FAULT_BUSY] = "busy-when-idle",
        [FAULT_ERROR] = "error",
        [FAULT_CRASH] = "crash",
        [FAULT_HANG] = "hang",
        [FAULT_OVERLAP] = "written-twice",
        [FAULT_VARIES] = "varies",
        [FAULT_UNEXPECTED] = "unexpected",
    };
    return names[fault];
}
