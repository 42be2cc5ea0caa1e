/* Lets an operator write through the encoder and the transaction by itself. */
#pragma once

#include "service/operators/outlet.h"
#include "service/runtime/transaction.h"

/* Borrows all. */
AW_MUST_USE struct outlet *outlet_create(const struct job *job, struct stream_operator *encoder,
                                         struct transaction *transaction);
