/* The last operator: writes each row in the output's schema, as part of the transaction. */
#pragma once

#include "service/runtime/transaction.h"

/* Borrows `transaction`. With `new_keys`, headers that name the old key's schema are left out. */
AW_MUST_USE struct stream_operator *encoder_create(struct transaction *transaction, bool new_keys);

/* What it would write for a value or a tombstone. That holds until its next call. */
AW_MUST_USE enum operator_result encoder_encode(struct stream_operator *self, const struct row *row,
                                                struct outgoing *result, struct aw_error *err);
