/* Expressions on a row that is written as JSON, for these tests and for tests/expressions. The
 * row's fields `$key` and `$event` stand for those; the rest of the record is always the same. */
#pragma once

#include "lib/expr/expr.h"

#define EXAMPLE_PLACEHOLDER "__debezium_unavailable_value"
#define EXAMPLE_SECRET "pepper"

struct example {
    const struct aw_expr *expr;
    const struct aw_expr_program *program;
    struct aw_expr_binding *bindings;
};

/* Parses and checks. */
AW_MUST_USE bool example_prepare(struct aw_arena *arena, const struct aw_type *row_type,
                                 struct aw_bytes text, struct example *example,
                                 struct aw_error *err);

/* The record, but for its arguments. */
struct aw_expr_record example_context(void);

/* A field that the JSON lacks is an absent argument. Aborts if a value is not of its type. */
struct aw_expr_record example_record(struct aw_arena *arena, const struct example *example,
                                     const json_t *row);

/* The text form, in the arena; absent for null. Aborts unless the encoding says the same. */
AW_MUST_USE bool example_run(struct aw_arena *arena, const struct example *example,
                             const struct aw_expr_record *record,
                             struct aw_expr_workspace *workspace, struct aw_bytes *text,
                             struct aw_error *err);
