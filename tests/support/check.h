// cmocka with the headers that it needs first, and the assertions that it lacks.
#pragma once

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#define TEST(name) static void name(__attribute__((unused)) void **state)

#define assert_near(actual, expected, tolerance)                                                \
    do {                                                                                        \
        const double actual_ = (actual), expected_ = (expected), tolerance_ = (tolerance);      \
        if (!(fabs(actual_ - expected_) <= tolerance_))                                         \
            fail_msg("%s is %g, not within %g of %g", #actual, actual_, tolerance_, expected_); \
    } while (0)

#define assert_contains(text, part)                                 \
    do {                                                            \
        if (!strstr((text), (part)))                                \
            fail_msg("\"%s\" does not contain \"%s\"", text, part); \
    } while (0)

#define assert_ok(call, error)                          \
    do {                                                \
        if (!(call))                                    \
            fail_msg("%s: %s", #call, (error).message); \
    } while (0)
