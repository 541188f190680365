/* cmocka, with assertions on texts and statuses. */
#ifndef TESTS_SUPPORT_EXPECT_H
#define TESTS_SUPPORT_EXPECT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

/* cmocka's own does not tell analyzers that a failure never returns. */
#undef assert_non_null
#define assert_non_null(pointer)                                                                   \
    do {                                                                                           \
        if (!(pointer)) {                                                                          \
            fail_msg("%s is null", #pointer);                                                      \
            abort();                                                                               \
        }                                                                                          \
    } while (0)

#define assert_contains(text, part)                                                                \
    do {                                                                                           \
        if (!strstr(text, part))                                                                   \
            fail_msg("\"%s\" is not in \"%s\"", part, text);                                       \
    } while (0)

/* For a call that fills the lks_error `err`. */
#define assert_ok(call, err)                                                                       \
    do {                                                                                           \
        if ((call) != LKS_OK)                                                                      \
            fail_msg("%s", (err).message);                                                         \
    } while (0)

/* The call fails with that status, and a message that contains `words`. */
#define assert_refused(call, err, status, words)                                                   \
    do {                                                                                           \
        lks_status refusal = (call);                                                               \
        if (refusal == LKS_OK)                                                                     \
            fail_msg("accepted, where \"%s\" was expected", words);                                \
        assert_contains((err).message, words);                                                     \
        assert_int_equal(refusal, status);                                                         \
    } while (0)

#endif
