/* `emit: changes`: two operators around the join and all that shapes a row. The first takes each
 * record as a change to its input's table. The second writes a result only if it differs from what
 * the output has, and sends the rows that a side's change affects through the whole chain again.
 * docs/changes.md has the mechanism. */
#pragma once

#include "service/consumer/consumer.h"
#include "service/operators/outlet.h"
#include "service/operators/sides.h"

struct changes_setup {
    const struct consumer *consumer;
    struct aw_state *state;
    struct sides *sides;           /* all are tables in `state` */
    struct stream_operator *chain; /* the first operator of all */
    size_t share_count;            /* of its rows */
    struct outlet *outlet;         /* it is taken over; all else is borrowed */
};

/* Both must be in the chain: `first` once a record is a value or a tombstone, and `last` just
 * before the encoder, which it gives no rows. */
struct changes_operators {
    struct stream_operator *first;
    struct stream_operator *last;
};

AW_MUST_USE struct changes_operators changes_create(const struct changes_setup *setup);
