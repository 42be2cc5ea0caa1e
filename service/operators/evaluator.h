/* Runs the expressions of a scope on a row: load the row once, then ask for each result. It
 * allocates nothing once its buffers have grown. A failure of any call is the record's. */
#pragma once

#include "service/operators/record_key.h"

struct evaluator {
    struct aw_workspace *programs;
    struct aw_expr_workspace *expressions;
    struct loaded_source {
        struct aw_buffer bytes;
        struct aw_buffer values; /* a struct aw_expr_argument for each of the source's */
    } * sources;
    size_t source_capacity;
    struct aw_buffer arguments;
    struct aw_buffer scratch;
    struct key_reader keys;
    struct aw_expr_record record;
};

void evaluator_init(struct evaluator *evaluator);
void evaluator_free(struct evaluator *evaluator);

/* Reads the values that the scope's expressions name. Those of a share with no entry, as a side
 * that missed and a tombstone have, are null. Borrows the row until the next call. */
AW_MUST_USE enum operator_result evaluator_load(struct evaluator *evaluator,
                                                const struct scope *scope, const struct row *row,
                                                struct aw_error *err);

/* Puts another value, or with an absent one null, in place of one that was loaded. */
static inline void evaluator_replace(struct evaluator *evaluator, struct scope_place place,
                                     struct aw_bytes value)
{
    struct aw_expr_argument *values = (void *)evaluator->sources[place.source].values.data;
    values[place.value] = (struct aw_expr_argument){.value = value};
}

/* What aw_expr_test, aw_expr_encode and the like take for one of the loaded scope's expressions,
 * with `evaluator->expressions`. It holds until the next call. */
const struct aw_expr_record *evaluator_bind(struct evaluator *evaluator,
                                            const struct checked_expr *checked);

AW_MUST_USE static inline bool evaluator_test(struct evaluator *evaluator,
                                              const struct checked_expr *checked, bool *is_true,
                                              struct aw_error *err)
{
    return aw_expr_test(checked->program, evaluator_bind(evaluator, checked),
                        evaluator->expressions, is_true, err);
}

AW_MUST_USE static inline enum aw_expr_result evaluator_encode(struct evaluator *evaluator,
                                                               const struct checked_expr *checked,
                                                               struct aw_buffer *out,
                                                               struct aw_error *err)
{
    return aw_expr_encode(checked->program, evaluator_bind(evaluator, checked),
                          evaluator->expressions, out, err);
}

/* Loading reads only part of a record. So for a row that goes no further, this checks all of its
 * own value; `err` is as it was unless that is malformed. */
AW_MUST_USE bool evaluator_check_record(struct evaluator *evaluator, const struct row *row,
                                        struct aw_error *err);

/* For a row on which an expression failed: OPERATOR_BAD, as malformed if the record is. */
enum operator_result evaluator_condemn(struct evaluator *evaluator, const struct row *row,
                                       struct aw_error *err);
