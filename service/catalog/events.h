/* The catalog's part of `unwrap`: an input's schemas are reconciled as those of its table's rows.
 */
#pragma once

#include "lib/debezium/columns.h"
#include "lib/debezium/envelope.h"
#include "service/catalog/key_reading.h"

/* How to read the change events of one writer schema. */
struct catalog_events {
    struct aw_envelope envelope;
    struct aw_columns columns;
    /* By column. A side's row is written when it is stored, with all that later steps read. */
    bool *is_written;
    bool *is_matched; /* by a plain path */
    /* These two go by the number of a scope's source. */
    const struct aw_program **projections; /* the entry's, which has those from the event too */
    const int **read_columns; /* of a source in the row: each value's column, or AW_NO_SOURCE */
    bool needs_last_row;      /* the placeholder can be in a column that is used */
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

/* Gives the scopes `$op`, `$event` and the placeholders, for the same request. Fails as
 * aw_reconcile does. */
AW_MUST_USE bool events_fold(struct scopes *scopes, const struct input_events *inputs,
                             const struct aw_reconcile_request *request, struct aw_error *err);

/* Note the columns that a mapping from the row reads: to the output, or to a match's text. */
void events_note_written(struct catalog_events *events, const struct aw_mapping *mapping);
void events_note_matched(struct catalog_events *events, const struct aw_mapping *mapping);

/* Does what scopes_compile does for the writer's row, and the same for its envelope. */
AW_MUST_USE bool events_compile_scopes(struct catalog_events *events, const struct scopes *scopes,
                                       struct scope_writer row, const struct aw_program **programs,
                                       struct aw_error *err);

/* Of an `output.key` that deletes cannot have, as it needs a `before` that may be made up, or that
 * updates cannot compare, as it `reads_sides`. Comes after built_key_check. */
void events_warn_of_key(struct warnings *warnings, const struct job *job,
                        const struct key_readings *keys, bool reads_sides, struct aw_arena *arena);
