/* What examining one model on one set of inputs found: plain data, which can cross a pipe. */
#ifndef CONFORMANCE_VERDICT_H
#define CONFORMANCE_VERDICT_H

#include "conformance/config.h"
#include "model/formats/digest.h"

#define MAX_TRIALS 256
#define MAX_TALLIES 96
#define HEAT_CELLS 32

enum outcome { OUTCOME_PASSED, OUTCOME_FAILED, OUTCOME_SKIPPED };

enum fault {
    FAULT_NONE,
    FAULT_UNWRITTEN, /* an output element still holds the poison */
    FAULT_WRONG,     /* an output differs from what was expected */
    FAULT_UNSTABLE,  /* and two runs of one input differ from each other */
    FAULT_LATE,      /* an output changed after the run had returned */
    FAULT_OVERRUN,   /* bytes next to a buffer changed */
    FAULT_INPUT,     /* an input changed */
    FAULT_WEIGHT,    /* a weight changed */
    FAULT_MODE,      /* the caller's floating-point mode changed */
    FAULT_MEMORY,    /* over the memory budget */
    FAULT_BUSY,      /* it kept a processor busy between runs */
    FAULT_ERROR,     /* it failed where the reference did not, or its audit did */
    FAULT_CRASH,
    FAULT_HANG,
    FAULT_OVERLAP,   /* two tasks wrote one element */
    FAULT_VARIES,    /* accurate, but the bits vary, and --stable forbids that */
    FAULT_UNEXPECTED /* a pass or a skip that the known-failures file does not expect */
};

/* One configuration's result. */
struct trial {
    struct config config;
    enum fault fault;
    struct digest digest; /* of the outputs; "" if it gave none */
    /* Measurements, which differ from run to run. Negative if not taken. */
    double ms, idle_cpu_ms, load_ms;
    int64_t peak_memory;
};

/* Where a tensor differs from the expected one. */
struct difference {
    lks_tensor shape;              /* no data */
    int64_t bad;                   /* how many elements; 0 if there is no such tensor */
    int64_t first;                 /* the flat index of the first */
    char expected[48], actual[48]; /* its two values */
    int64_t lo[LKS_MAX_RANK], hi[LKS_MAX_RANK]; /* all lie in lo <= index < hi */
    int64_t depth; /* the farthest that one lies from an edge of the last two axes */
    /* Over the last two axes: 0 where a cell is right, up to 255 where all of it is bad. */
    int heat_rows, heat_columns;
    uint8_t heat[HEAT_CELLS][HEAT_CELLS];
};

/* The diagnosis of the first failed trial. A text is "" where nothing is known. */
struct failure {
    enum fault fault;
    struct config config; /* the smallest that shows it */
    char node[160], op[64];
    char value[160]; /* the tensor that `difference` is about */
    struct difference difference;
    char where[320];  /* such as "the last 2 columns" */
    char cures[256];  /* such as "threads=1; off=fuse" */
    char hidden[160]; /* a value that hides the fault when it is made an output */
    char hider[40];   /* for a whole engine, the operator that makes that value */
};

/* The nodes of one operator. */
struct tally {
    char op[40];
    int compared, uncompared;
};

/* How far the elements that the judge accepted lie from the truth, in yardsticks. */
struct accuracy {
    double worst, squares;
    int64_t measured;
    /* Elements that differ where a rounding can flip them, or where ONNX leaves them open. */
    int64_t undecidable, open;
};

void accuracy_add(struct accuracy *sum, const struct accuracy *part);
double accuracy_rms(const struct accuracy *accuracy);

/* What the judge made of an engine that is not ours. */
struct judgement {
    struct accuracy nodes;   /* each on its own inputs */
    struct accuracy overall; /* a whole engine's outputs */
    char variation[96];      /* how accurate bits varied, such as "from run to run"; or "" */
    enum { BITS_UNRECORDED, BITS_SAME, BITS_DRIFTED } golden;
};

struct verdict {
    enum outcome outcome;
    lks_status refusal; /* why it was skipped; LKS_OK if it ran but compared nothing */
    char message[1024]; /* what failed, or why it was skipped */
    /* In one run: the outputs' elements, and those of them compared with the reference. */
    int64_t elements, elements_compared;
    int windows; /* of the input that the reference ran on; 0 if it ran on all of it */
    /* The main graph's needed nodes. Folded and fallback ones are the reference's own work. */
    int nodes_compared, nodes_folded, nodes_fallback;
    struct digest digest; /* of the expected outputs */
    double reference_ms;
    struct judgement judgement;
    struct failure failure;
    int tally_count, trial_count;
    struct tally tallies[MAX_TALLIES];
    struct trial trials[MAX_TRIALS];
};

/* How many of its first bytes hold all of a verdict. */
static inline size_t verdict_size(const struct verdict *verdict)
{
    return offsetof(struct verdict, trials) + (size_t)verdict->trial_count * sizeof(struct trial);
}

#define UNWRITTEN_ENDING                                                                           \
    ", and the poison shows that the run left it unwritten there, or added to it"

/* Makes it empty: skipped, with nothing compared. */
void verdict_clear(struct verdict *verdict);
/*
 * Fails a verdict for a reason found outside the examination, such as a crash under `config` (or
 * NULL), or a stored output that differs. An earlier failure stands.
 */
void verdict_fail(struct verdict *verdict, enum fault fault, const struct config *config,
                  const char *format, ...) PRINTF_LIKE(4, 5);
/* Skips it for the reason in `err`, unless it has failed. */
void verdict_skip(struct verdict *verdict, const lks_error *err);

/* Such as "passed" and "unwritten". */
const char *outcome_name(enum outcome outcome);
const char *fault_name(enum fault fault);

#endif
