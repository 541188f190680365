#include "conformance/judge/readings.h"

#include "conformance/judge/family.h"

bool readings_differ(const struct operands *o, const lks_tensor *output)
{
    (void)output;
    const struct attr *sorted = operands_attr(o, "sorted");
    return operands_are(o, "TopK") && sorted && !sorted->i;
}
