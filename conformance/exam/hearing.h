/*
 * The judge's part in an examination. Outputs that it finds right become what the scene expects, so
 * that every later run is compared bit for bit, and judged again only if it differs.
 */
#ifndef CONFORMANCE_EXAM_HEARING_H
#define CONFORMANCE_EXAM_HEARING_H

#include "conformance/exam/session.h"

/* A setup's on_node, with the session as its witness. */
lks_status hearing_see_node(void *session, const struct node *node, const lks_tensor *inputs,
                            const lks_tensor *outputs, int poison, lks_error *err);

/* Both end a session as its own calls do. The first follows each run of a foreign subject. */
bool hearing_settle(struct session *session, struct scene *scene, const struct stage *stage);
bool hearing_compare_batch(struct session *session);

#endif
