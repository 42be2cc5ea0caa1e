/* The catalog's part of `unwrap`: an input's schemas are reconciled as those of its table's rows.
 */
#pragma once

#include "lib/debezium/columns.h"
#include "lib/debezium/envelope.h"
#include "service/catalog/plan.h"

/* How to read the change events of one writer schema. */
struct catalog_events {
    struct aw_envelope envelope;
    struct aw_columns columns;
    bool needs_last_row; /* the placeholder can be in a column that is used */
};

/* The envelopes of one input. Zero for an input without `unwrap`. */
struct input_events {
    struct aw_placeholder placeholder;
    const struct aw_envelope *envelopes; /* by writer */
};

/* Replaces each writer of an input with `unwrap` by its row. `topics`, and the result, have an item
 * for each of the request's inputs. NULL, with AW_ERROR_SCHEMA, for a schema that is no envelope.
 */
AW_MUST_USE const struct input_events *events_unwrap(struct aw_arena *arena,
                                                     const struct catalog_topic *topics,
                                                     struct aw_reconcile_request *request,
                                                     struct aw_error *err);

/* For a writer of an input with `unwrap`. No column is used yet. */
AW_MUST_USE struct catalog_events *events_compile(struct aw_arena *arena,
                                                  const struct aw_reconciled *reconciled,
                                                  const struct input_events *inputs, size_t input,
                                                  size_t writer, struct aw_error *err);

/* Notes the columns that a mapping from the row reads, and whether it passes their values on. */
void events_note_use(struct catalog_events *events, const struct aw_mapping *mapping, bool writes);
