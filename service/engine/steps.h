/* What a driver can do with the record at the front of a lane. */
#pragma once

#include "service/engine/driver.h"

enum step {
    STEP_DONE,
    STEP_WAIT,   /* leave the record in its lane, and try it again at a later turn */
    STEP_BAD,    /* `engine->err` condemns it: see step_reject */
    STEP_FAILED, /* return false to the engine */
};

/* A key or value, parted from its framing. */
struct resolved {
    const struct catalog_entry *entry;
    struct aw_bytes body;
};

/* Valid until the next call. */
static inline struct headers step_headers(struct engine *engine, const struct record *record)
{
    return record->lacks_headers ? (struct headers){0}
                                 : engine->source->headers(engine->source, record);
}

/* Finds the schema of the record's value or key, which is not null. */
AW_MUST_USE enum step step_resolve(struct engine *engine, struct lane *lane,
                                   const struct record *record, struct headers headers,
                                   enum catalog_part part, struct resolved *resolved);

/* Writes a result with the record's timestamp and `headers`, less those that name a schema that
 * the output no longer has, and passes the record. `value` is framed, or null. */
AW_MUST_USE enum step step_emit(struct engine *engine, struct lane *lane,
                                const struct record *record, struct headers headers,
                                struct aw_bytes key, struct aw_bytes value);

/* Deals with a record that `engine->err` condemns: writes a dead letter and passes the record, or
 * fails. Never STEP_BAD. AW_ERROR_NO_MATCH does not count towards `max_consecutive`. */
AW_MUST_USE enum step step_reject(struct engine *engine, struct lane *lane,
                                  const struct record *record, struct headers headers);

/* Hands a record to the sink, as part of the transaction. For the two steps above. */
AW_MUST_USE enum step step_write(struct engine *engine, const struct outgoing *outgoing);
