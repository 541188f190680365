/* Offering one node to a plug-in, and running it there between guard pages. */
#ifndef CONFORMANCE_ENGINES_KERNEL_H
#define CONFORMANCE_ENGINES_KERNEL_H

#include "conformance/subject.h"
#include "lockstep/plugin.h"
#include "model/guard.h"
#include "ref/frame.h"

#include <stdatomic.h>

/* What an instance keeps of a node. */
struct kernel {
    bool is_packed;
    void *packed;
    struct node_report report;
};

/* What the nodes of one run share. */
struct delegation {
    const lks_plugin *plugin;
    const struct setup *setup;
    atomic_bool *is_prompt; /* a watch for late writes has seen none, so no more are kept */
    int poison;             /* with NO_POISON the plug-in gets the frame's own buffers */
    enum guard_side side;
};

/* If the plug-in takes the node, its outputs are in the frame afterwards. */
lks_status kernel_offer(const struct delegation *delegation, struct frame *frame,
                        const struct node *node, struct kernel *kernel, bool *taken,
                        lks_error *err);

#endif
