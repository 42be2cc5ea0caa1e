/* Joins each row to its sides, in order, once they are read far enough. */
#pragma once

#include "service/operators/collector.h"
#include "service/operators/side_tasks.h"

/* Takes over `sides`, of which there is at least one, and their chains. Borrows `sink`, only to
 * ask how large a result may be. `builder` makes the parts of those that are partitioned. */
AW_MUST_USE struct stream_operator *join_create(struct side_builder builder, struct side **sides,
                                                size_t count, struct sink *sink);

struct sides *join_sides(struct stream_operator *join);
