/* A language model's inputs and outputs, recognized by the names that exporters give them. */
#ifndef CONFORMANCE_DECODE_DECODER_H
#define CONFORMANCE_DECODE_DECODER_H

#include "conformance/job.h"

enum port_role { PORT_IDS, PORT_MASK, PORT_POSITIONS, PORT_ZEROS, PORT_HAS_PAST, PORT_PAST };

struct decoder_port {
    enum port_role role;
    lks_tensor shape; /* its dtype and rank; for a past, all of an empty one */
    int present;      /* for a past, the output that follows it */
    int batch_axis;
};

struct decoder {
    const lks_model *model;
    struct decoder_port *ports; /* by input */
    int logits;                 /* an output */
    bool has_mask;
    int64_t *prompt, prompt_length;
};

/* Of a job that has its inputs. The prompt is the first sample of their token ids. */
lks_status decoder_of(struct job *job, struct decoder *decoder, lks_error *err);

#endif
