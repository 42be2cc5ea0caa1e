/* Stops a job whose inputs are not partitioned as its partitioned sides are, since records would
 * then miss with no sign. It compares the partition counts, and where the keys of each partition's
 * first records lie. */
#pragma once

#include "service/consumer/consumer.h"
#include "service/operators/operator.h"

/* For the front of the inputs' chain. It reads the first records of all partitions while it is
 * prepared, and takes those that were not written yet from the rows that pass. Borrows `consumer`.
 */
AW_MUST_USE struct stream_operator *copartitioning_create(const struct consumer *consumer);

/* For a partitioned side's chain: shows its rows to `check`, which it borrows. */
AW_MUST_USE struct stream_operator *copartitioning_create_for_side(struct stream_operator *check);
