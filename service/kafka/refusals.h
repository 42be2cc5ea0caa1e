/* Finds the record for which a broker refused a batch, which it does without saying which.
 *
 * The records of a refused batch are suspects. When they are replayed they are sent in up to 32
 * smaller batches, so each abort leaves a 32nd of them, however many partitions there are. A record
 * that is refused in a batch of its own is known to be the cause. No I/O. */
#pragma once

#include "lib/base/buffer.h"
#include "lib/base/error.h"
#include "service/base/sink.h"

/* Zeroed, it is ready and not searching. */
struct refusals {
    /* Records are tracked only for a while after a refusal, so that others do not pay for it. */
    bool searching;
    size_t clean_commits;
    struct aw_buffer written;  /* this transaction's records, by tag */
    struct aw_buffer reported; /* those of them that were in a refused batch */
    struct aw_buffer suspects; /* sorted */
    size_t unflushed_suspects;
    bool flush_due;
    bool met_cause; /* in this transaction */
};

/* Why the broker refused a batch. */
struct refusal_cause {
    enum aw_error_kind kind;
    const char *text; /* static */
};

enum refusal_advice {
    REFUSAL_SEND,
    REFUSAL_FLUSH_FIRST, /* it must not share a batch with those before it */
    REFUSAL_KNOWN,       /* `err` says why the broker refused it */
};

void refusals_free(struct refusals *refusals);

/* While searching: what to do with a record, and then that it was sent, under the next tag. */
enum refusal_advice refusals_advise(struct refusals *refusals, const struct outgoing *record,
                                    struct aw_error *err);
uint32_t refusals_next_tag(const struct refusals *refusals);
void refusals_sent(struct refusals *refusals, const struct outgoing *record);

/* Whether to commit now, so that a later abort does not undo what the search has passed. */
bool refusals_want_commit(const struct refusals *refusals);

/* For each record of a refused batch. Tag 0 is of one that was sent while not searching. */
void refusals_report(struct refusals *refusals, uint32_t tag, int32_t output_partition,
                     struct refusal_cause cause);

void refusals_committed(struct refusals *refusals, const struct committed_offset *offsets,
                        size_t count);
/* Once every report is in. */
void refusals_aborted(struct refusals *refusals);
