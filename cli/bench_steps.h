/* lockstep bench --steps: the speed of a language model's prompt, and of each token after it. */
#ifndef CLI_BENCH_STEPS_H
#define CLI_BENCH_STEPS_H

#include "cli/options.h"
#include "conformance/job.h"

/* Of a job that has its inputs. Prints the result, and writes --json. */
lks_status bench_steps(const struct options *options, struct job *job, const struct setup *setup,
                       lks_error *err);

#endif
