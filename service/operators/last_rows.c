#include "service/operators/last_rows.h"

#include <stdlib.h>

#include "lib/base/memory.h"
#include "service/operators/change_event.h"

struct last_rows {
    struct stream_operator base;
    struct side *side;
    struct aw_buffer key_texts[BATCH_ROWS];
    /* By row, as it was before later operators changed it. */
    struct aw_side_change changes[BATCH_ROWS];
    struct aw_buffer filled;
    struct aw_buffer scratch;
};

static enum operator_result note_row(struct last_rows *self, const struct row *row, size_t index,
                                     struct aw_error *err)
{
    struct aw_side_change *change = &self->changes[index];
    *change = (struct aw_side_change){.partition = row->partition->number,
                                      .offset = row->record->offset,
                                      .time = row->record->timestamp_ms};
    bool is_kept = row->kind == ROW_VALUE && row->event->schema->needs_last_row;
    if (!is_kept && (row->kind == ROW_DROPPED || self->side->last_rows.row_count == 0))
        return OPERATOR_DONE;
    enum operator_result result =
        record_key_form(&self->side->keys, row, &self->key_texts[index], &change->record_key, err);
    if (is_kept) {
        change->value = row->shares[0].record;
        change->schema_id = row->entries[0]->schema_id;
    }
    return result;
}

static bool has_placeholder(const struct row *row)
{
    return row->kind == ROW_VALUE && row->event->unavailable != NULL &&
           row->event->schema->needs_last_row;
}

static void fill(struct last_rows *self, struct row *row, struct aw_side_change *change)
{
    struct aw_side_row last = aw_side_table_row(&self->side->last_rows, change->record_key);
    if (last.value.data == NULL)
        return;
    const struct aw_columns *columns = &row->event->schema->columns;
    const struct catalog_entry *entry = catalog_recall(self->side->input->schemas, last.schema_id);
    self->filled.size = 0;
    aw_columns_fill(columns, change->value, &entry->events->columns, last.value, &self->scratch,
                    &self->filled);
    change->value = row->shares[0].record = aw_buffer_bytes(&self->filled);
    aw_columns_find_placeholders(columns, change->value, row->event->unavailable);
}

static void remember(struct last_rows *self, const struct row *row, struct aw_side_change change)
{
    if (change.record_key.data == NULL)
        return;
    if (change.value.data != NULL) {
        self->scratch.size = 0;
        aw_columns_thin(&row->event->schema->columns, change.value, &self->scratch);
        change.value = aw_buffer_bytes(&self->scratch);
    }
    aw_side_table_apply(&self->side->last_rows, &change, 1);
}

/* Takes the rows up to the next one with a placeholder, which must find these remembered. */
static enum operator_result take_run(struct last_rows *self, struct row *rows, size_t *count,
                                     struct aw_error *err)
{
    enum operator_result result = OPERATOR_DONE;
    size_t ready = 0;
    while (ready < *count && (ready == 0 || !has_placeholder(&rows[ready])) &&
           (result = note_row(self, &rows[ready], ready, err)) == OPERATOR_DONE)
        ready++;
    if (ready > 0 && has_placeholder(&rows[0]) && self->changes[0].record_key.data != NULL)
        fill(self, &rows[0], &self->changes[0]);
    if (!aw_state_check(self->side->last_rows_state, err)) {
        *count = 0;
        return OPERATOR_FAILED;
    }
    result = operator_forward(&self->base, rows, ready, result, count, err);
    for (size_t i = 0; i < *count + (result == OPERATOR_BAD && ready > 0); i++)
        remember(self, &rows[i], self->changes[i]);
    return result;
}

static enum operator_result process(struct stream_operator *base, struct row *rows, size_t *count,
                                    struct aw_error *err)
{
    enum operator_result result = OPERATOR_DONE;
    size_t done = 0;
    for (size_t run = 0; done < *count && result == OPERATOR_DONE; done += run) {
        run = *count - done;
        result = take_run((struct last_rows *)base, rows + done, &run, err);
    }
    *count = done;
    return result;
}

static void destroy(struct stream_operator *base)
{
    struct last_rows *self = (struct last_rows *)base;
    for (size_t i = 0; i < BATCH_ROWS; i++)
        aw_buffer_free(&self->key_texts[i]);
    aw_buffer_free(&self->filled);
    aw_buffer_free(&self->scratch);
    free(self);
}

struct stream_operator *last_rows_create(struct side *side)
{
    struct last_rows *self = aw_allocate(1, sizeof *self);
    self->base = (struct stream_operator){.process = process, .destroy = destroy};
    self->side = side;
    return &self->base;
}
