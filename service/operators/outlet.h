/* The runtime's end of the chain, for an operator that decides for itself what is written. The
 * calls answer as `process` does. An implementation embeds this first. */
#pragma once

#include "service/base/sink.h"
#include "service/operators/operator.h"

struct outlet {
    /* The record that a value or a tombstone gives. It holds until the next call. */
    enum operator_result (*encode)(struct outlet *self, const struct row *row,
                                   struct outgoing *record, struct aw_error *err);
    /* The transaction will carry an offset of `partition`, which is assigned, even if that has not
     * moved. Nothing else would keep a replica that has lost it from committing. */
    enum operator_result (*write)(struct outlet *self, struct partition *partition,
                                  const struct outgoing *record, struct aw_error *err);
    /* Likewise writes a dead letter, for a row that was made in `poll` and that `err` condemns. The
     * next write is taken even if the transaction is full. */
    enum operator_result (*set_aside)(struct outlet *self, const struct row *row,
                                      struct aw_error *err);
    void (*destroy)(struct outlet *self);
};
