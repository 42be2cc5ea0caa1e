/* Asks the source for the ends of the partitions that a join waits to reach. */
#pragma once

#include "service/operators/sides.h"

/* One query serves `first` and all that are linked behind it. */
AW_MUST_USE bool sides_ask_for_ends_when_due(struct sides *first, const struct operator_poll *poll,
                                             struct aw_error *err);
