/* The operator table: every row of every family in ref/ops. */
#ifndef REF_TABLE_H
#define REF_TABLE_H

#include "ref/op.h"

/* One row as compiled for float and for double. They differ only in their functions. */
struct op_row {
    const struct op *f32, *f64;
};

int op_row_count(void);
/* For 0 <= index < op_row_count(), in no promised order. */
struct op_row op_row_at(int index);
/* The row that gives the operator's meaning at `opset`; both pointers are NULL if there is none. */
struct op_row op_lookup(const char *domain, const char *name, int opset);

/* A call of a standard operator inside `c`, with its attributes of the same names and no inputs
 * yet. */
lks_status call_within(const struct call *c, const char *name, int in_count, int out_count,
                       struct call *inner);

#endif
