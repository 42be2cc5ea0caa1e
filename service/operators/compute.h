/* Applies `where` and `compute`, which share one pass over the record. */
#pragma once

#include "service/operators/operator.h"

/* Of the row's input or side. The computed values go before the record's own, in share 0. */
AW_MUST_USE struct stream_operator *compute_create_for_inputs(const struct job *job);

/* Of the output. The computed values are the row's last share. */
AW_MUST_USE struct stream_operator *compute_create_for_output(const struct job *job);
