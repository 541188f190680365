#include "conformance/shrink/signature.h"

#include "conformance/text.h"

#include <ctype.h>
#include <string.h>

/* Of the others, the message says nothing that the fault's name does not, or too much. */
static bool goes_by_message(enum fault fault)
{
    return fault == FAULT_ERROR || fault == FAULT_CRASH;
}

void signature_add_gist(struct signature *s, const char *message)
{
    for (const char *c = message; *c && *c != ';'; c++) {
        bool quotes = *c == '\'' && (c == message || !isalpha((unsigned char)c[-1]));
        const char *close = *c == '[' ? strchr(c, ']') : quotes ? strchr(c + 1, '\'') : nullptr;
        if (close)
            c = close;
        else if (!isdigit((unsigned char)*c))
            TEXT_ADD(s->text, "%c", *c);
    }
}

struct signature signature_of(const struct verdict *verdict)
{
    const struct failure *failure = &verdict->failure;
    struct signature s = {""};
    TEXT_ADD(s.text, "%s %s", fault_name(failure->fault), failure->op);
    if (failure->hider[0])
        TEXT_ADD(s.text, "after %s", failure->hider);
    if (goes_by_message(failure->fault))
        signature_add_gist(&s, verdict->message);
    return s;
}

bool same_failure(const struct verdict *failed, const struct verdict *verdict)
{
    const struct failure *a = &failed->failure, *b = &verdict->failure;
    if (verdict->outcome != OUTCOME_FAILED || a->fault != b->fault)
        return false;
    return (!goes_by_message(a->fault) && !(a->op[0] && b->op[0])) ||
           strcmp(signature_of(failed).text, signature_of(verdict).text) == 0;
}
