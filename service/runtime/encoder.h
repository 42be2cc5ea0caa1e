/* The last operator: writes each row in the output's schema, as part of the transaction. */
#pragma once

#include "service/runtime/transaction.h"

/* Borrows `transaction`. With `new_keys`, headers that name the old key's schema are left out. */
AW_MUST_USE struct stream_operator *encoder_create(struct transaction *transaction, bool new_keys);
