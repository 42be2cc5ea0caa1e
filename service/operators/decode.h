/* Parts a record's value from its framing, and finds its schema. Every chain begins with it. */
#pragma once

#include "service/operators/operator.h"

AW_MUST_USE struct stream_operator *decode_create(void);

/* The same for the value or the key of one row's record, which is not null. */
AW_MUST_USE enum operator_result decode_part(const struct row *row, enum catalog_part part,
                                             const struct catalog_entry **entry,
                                             struct aw_bytes *body, struct aw_error *err);
