/* What becomes of a bad record of an input. */
#pragma once

#include "service/runtime/transaction.h"

struct dead_letters {
    const struct job *job;
    struct transaction *transaction;
    struct aw_buffer header_list;
    void *stopped_by; /* the source's handle of a record that could not be set aside */
};

/* Writes a dead letter for the row that `err` condemns, or fails. Never OPERATOR_BAD.
 * AW_ERROR_NO_MATCH does not count towards `max_consecutive`. */
AW_MUST_USE enum operator_result dead_letter_write(struct dead_letters *letters,
                                                   const struct row *row, struct aw_error *err);
