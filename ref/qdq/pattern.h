/* Finds the float operators between DequantizeLinear and QuantizeLinear that integers can run. */
#ifndef REF_QDQ_PATTERN_H
#define REF_QDQ_PATTERN_H

#include "ref/qdq/reading.h"

#define MOST_OPERANDS 16

enum form {
    FORM_CONV,    /* x, w and y with their parameters, then the bias */
    FORM_GEMM,    /* the same with the bias before y's */
    FORM_WRAPPED, /* each operand with its parameters, then y's */
    FORM_JOINED,  /* y's parameters come first */
    FORM_MOVED    /* the operator itself, on the integers */
};

/* y = Quantize(clamp(core(Dequantize(operand), ...))) */
struct pattern {
    const struct node *core;  /* NULL if y is only its operand again */
    const struct node *clamp; /* a Relu or a Clip, or NULL */
    const char *op, *domain;  /* of the integer operator */
    enum form form;
    struct encoding operands[MOST_OPERANDS], y;
    int operand_count;
    double *bias;     /* in units of the operands' scales, or NULL */
    int64_t channels; /* of a product's result */
    double low, high; /* the clamp, in y's integers */
    bool clamps;      /* more than saturation does */
};

/* `readers` counts, by value, the nodes and outputs that read it. */
bool pattern_at(struct reader *r, const int *readers, const struct node *quantizer,
                struct pattern *p);

#endif
