/* Looks in an input for the record that a dead letter was made of, to learn its timestamp. */
#pragma once

#include "service/operators/operator.h"

/* Zero is a fresh one. One search goes at a time, since two could keep moving one partition. */
struct original_search {
    const struct partition *asker; /* of the letter that is being looked for, or NULL */
    int64_t letter_offset;
};

/* For a row whose origin is set. With OPERATOR_DONE, `*original` is the record until the next call,
 * or NULL if the topic no longer has it. Ask again after OPERATOR_NOT_YET, or give up. */
AW_MUST_USE enum operator_result original_find(struct original_search *search,
                                               const struct row *row,
                                               const struct record **original,
                                               struct aw_error *err);

/* Ends the search, if it is for the letter of this row. */
void original_give_up(struct original_search *search, const struct row *row);
