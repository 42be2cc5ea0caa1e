#include "service/operators/unwrap.h"

#include <stdlib.h>
#include <xxhash.h>

#include "lib/base/memory.h"
#include "service/operators/change_event.h"

struct unwrap {
    struct stream_operator base;
    bool builds_keys;
    bool keys_need_before; /* under `emit: changes` the job knows the key that a row had */
    struct change_event events[BATCH_ROWS];
    struct aw_buffer marks[BATCH_ROWS];
    struct aw_buffer marks_before[BATCH_ROWS];
    bool is_skipped[BATCH_ROWS];
};

/* A delete's memo. It is never 0, which any other record has. */
static int64_t memo_of(const struct row *row)
{
    struct aw_bytes key = row->record->key;
    const char *topic = row->origin.input->topic;
    /* Dead letters of several topics lie in one partition. */
    uint64_t seed = row_is_replayed(row) ? XXH3_64bits(topic, strlen(topic)) : 0;
    return (int64_t)(XXH3_64bits_withSeed(key.data, key.size, seed) >> 1U | 1U);
}

/* Debezium's tombstone only repeats a delete, unless compaction has removed that. */
static bool is_needless(const struct row *tombstone, int64_t last_memo)
{
    const struct input *input = tombstone->origin.input;
    struct aw_bytes key = tombstone->record->key;
    if (key.data == NULL || input->settings->on_delete != JOB_DELETE_TOMBSTONE)
        return true;
    return !input_is_side(input) && last_memo == memo_of(tombstone);
}

static bool *mark(const struct row *row, struct aw_row_image image, struct aw_buffer *room)
{
    if (AW_LIKELY(!image.has_placeholder))
        return NULL;
    const struct aw_columns *columns = &row->event->schema->columns;
    bool *unavailable = (bool *)aw_buffer_reserve(room, columns->type->count);
    aw_columns_find_placeholders(columns, image.bytes, unavailable);
    return unavailable;
}

static void narrow(struct row *row, struct aw_row_image image, struct aw_buffer *marks)
{
    row->shares[0].record = image.bytes;
    row->event->unavailable = mark(row, image, marks);
}

/* Only under FULL is `before` what the row was. False if the key needs it and it is null. */
static bool offer_before(struct unwrap *self, struct row *row, size_t index)
{
    const struct input *input = row->origin.input;
    if (!self->keys_need_before || input_is_side(input) ||
        input->settings->replica_identity != JOB_IDENTITY_FULL)
        return true;
    struct aw_row_image before = row->event->change.before;
    if (before.bytes.data == NULL)
        return false;
    row->before = (struct row_value){row->entries[0], before.bytes};
    row->event->unavailable_before = mark(row, before, &self->marks_before[index]);
    return true;
}

static enum operator_result take_delete(struct unwrap *self, struct row *row, size_t index,
                                        struct aw_error *err)
{
    const struct input *input = row->origin.input;
    struct aw_row_image before = row->event->change.before;
    if (input->settings->on_delete == JOB_DELETE_ROW) {
        narrow(row, before, &self->marks[index]);
        if (before.bytes.data != NULL)
            return OPERATOR_DONE;
        aw_error_set(err, AW_ERROR_NO_BEFORE,
                     "the delete has no `before`, which `on_delete: row` writes\n"
                     "  give the table a primary key, or REPLICA IDENTITY FULL");
        return OPERATOR_BAD;
    }
    if (input->settings->on_delete == JOB_DELETE_TOMBSTONE)
        (void)offer_before(self, row, index); /* else the record's key may do */
    row->kind = ROW_TOMBSTONE;
    row_set_share(row, 0, NULL, (struct aw_bytes){0});
    struct aw_bytes key = row->record->key;
    if (input->settings->on_delete == JOB_DELETE_DROP)
        self->is_skipped[index] = true;
    else if (key.data != NULL)
        row->memo = memo_of(row);
    else
        self->is_skipped[index] = !input_is_side(input) && !self->builds_keys;
    return OPERATOR_DONE;
}

static enum operator_result take_event(struct unwrap *self, struct row *row, size_t index,
                                       struct aw_error *err)
{
    struct change_event *event = &self->events[index];
    event->schema = row->entries[0]->events;
    event->unavailable = NULL;
    if (!aw_envelope_open(&event->schema->envelope, event->schema->columns.placeholder,
                          row->shares[0].record, &event->change, err))
        return OPERATOR_BAD;
    row->event = event;
    if (aw_change_is_delete(&event->change))
        return take_delete(self, row, index, err);
    narrow(row, event->change.after, &self->marks[index]);
    if (!aw_change_is_update(&event->change) || offer_before(self, row, index))
        return OPERATOR_DONE;
    aw_error_set(err, AW_ERROR_NO_BEFORE,
                 "the update has no `before`, though %s.replica_identity is `full`\n"
                 "  give the table REPLICA IDENTITY FULL, or remove that setting",
                 row->origin.input->settings->setting);
    return OPERATOR_BAD;
}

static enum operator_result unwrap_row(struct unwrap *self, struct row *rows, size_t index,
                                       struct aw_error *err)
{
    struct row *row = &rows[index];
    int64_t last_memo = index > 0 ? rows[index - 1].memo : row->partition->state.progress.memo;
    self->is_skipped[index] = row->kind == ROW_TOMBSTONE && is_needless(row, last_memo);
    enum operator_result result =
        row->kind == ROW_VALUE ? take_event(self, row, index, err) : OPERATOR_DONE;
    if (self->is_skipped[index])
        row->kind = ROW_DROPPED;
    return result;
}

AW_FLATTEN static enum operator_result process(struct stream_operator *base, struct row *rows,
                                               size_t *count, struct aw_error *err)
{
    struct unwrap *self = (struct unwrap *)base;
    struct input *input = rows[0].origin.input;
    if (input->settings->unwrap == JOB_UNWRAP_NONE)
        return base->next->process(base->next, rows, count, err);
    enum operator_result result = OPERATOR_DONE;
    size_t ready = 0;
    while (ready < *count && (result = unwrap_row(self, rows, ready, err)) == OPERATOR_DONE)
        ready++;
    result = operator_forward(base, rows, ready, result, count, err);
    for (size_t i = 0; i < *count; i++)
        input->metrics.skipped_deletes += self->is_skipped[i];
    return result;
}

static void destroy(struct stream_operator *base)
{
    struct unwrap *self = (struct unwrap *)base;
    for (size_t i = 0; i < BATCH_ROWS; i++) {
        aw_buffer_free(&self->marks[i]);
        aw_buffer_free(&self->marks_before[i]);
    }
    free(self);
}

struct stream_operator *unwrap_create(const struct job *job)
{
    struct unwrap *self = aw_allocate(1, sizeof *self);
    self->base = (struct stream_operator){.process = process, .destroy = destroy};
    self->builds_keys = job_builds_keys(job);
    self->keys_need_before = self->builds_keys && job->enrich.emit != JOB_EMIT_CHANGES;
    return &self->base;
}
