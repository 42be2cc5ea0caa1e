/* What rows are matched by in a join. A key that is not the record's own bytes is built in `text`,
 * and one that is null is absent. */
#pragma once

#include "service/operators/evaluator.h"
#include "service/operators/record_key.h"

struct matcher {
    const struct job_match *match;
    size_t side;         /* among the job's sides */
    bool follows_others; /* `match.stream` reads the row so far, not the stream's own fields */
    struct aw_workspace *workspace; /* borrowed, as the next two */
    struct evaluator *evaluator;
    struct key_reader *keys;
    const struct catalog_side *planned;
};

/* What a row with a value is matched by. `shares` says which share each part of a match by fields
 * reads; it is NULL for a row of the side itself. */
AW_MUST_USE enum operator_result match_key(const struct matcher *matcher, const struct row *row,
                                           const size_t *shares, struct aw_buffer *text,
                                           struct aw_bytes *key, struct aw_error *err);
