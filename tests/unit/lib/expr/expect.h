/* Tables of expressions and what they give, on one row with a field of each type. */
#pragma once

#include "tests/unit/lib/avro/sample.h"
#include "tests/unit/lib/expr/example.h"

/* `outcome` is "TYPE: TEXT", or else an error's kind, "!", and words from its message. */
struct expectation {
    const char *expression;
    const char *outcome;
};

const struct aw_type *expect_row_type(void);
const json_t *expect_row(void);
struct example expect_prepared(const char *expression);

void expect_one(const char *expression, const char *outcome);
void expect_all(const struct expectation *expectations, size_t count);

#define EXPECT(...)                                                                                \
    expect_all((const struct expectation[]){__VA_ARGS__},                                          \
               AW_COUNT_OF(((const struct expectation[]){__VA_ARGS__})))

/* `before` and `after` so many times each, around `middle`. */
const char *expect_repeated(const char *before, const char *middle, const char *after,
                            size_t count);
