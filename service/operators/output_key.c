#include "service/operators/output_key.h"

#include <stdlib.h>

#include "lib/base/memory.h"
#include "service/operators/key_builder.h"

struct output_key {
    struct stream_operator base;
    struct key_builder builder;
    bool keys_tombstones; /* under `emit: changes` one takes the key that its row last had */
    struct aw_buffer keys[BATCH_ROWS];
    struct aw_buffer former_keys[BATCH_ROWS];
};

static bool bind_plan(struct stream_operator *self, const struct catalog_plan *plan,
                      struct aw_error *err)
{
    (void)err;
    ((struct output_key *)self)->builder.plan = plan;
    return true;
}

AW_RARE static enum operator_result refuse_tombstone(const struct row *row, bool is_by_key,
                                                     const struct aw_expr *part,
                                                     struct aw_error *err)
{
    const struct job_input *input = row->origin.input->settings;
    aw_error_set(err, AW_ERROR_NO_KEY, "its tombstone has no key, as %s is null for it",
                 part->setting);
    if (!is_by_key)
        aw_error_advise(err, "build the key from fields that every record has, and no side's");
    else if (input->key_format == JOB_KEY_BYTES)
        aw_error_advise(
            err,
            "a tombstone has only the fields of its record's key; set %s.key_format to read those",
            input->setting);
    else
        aw_error_advise(err, "a tombstone has only the fields of its record's key; build the new "
                             "key from those, or from `$key`");
    return OPERATOR_BAD;
}

static struct row_value own_value(const struct row *row)
{
    return (struct row_value){row->entries[0], row_own_value(row)};
}

static enum operator_result key_tombstone(struct key_builder *builder, struct row *row,
                                          struct key_outcome *outcome, struct aw_error *err)
{
    struct row_value value = row->is_filtered ? own_value(row) : row->before;
    enum operator_result result =
        key_builder_of_value(builder, row, value, row->is_filtered, outcome, err);
    if (result != OPERATOR_DONE || outcome->null_part == NULL)
        return result;
    if (!row->is_filtered || row->record->key.data != NULL)
        return refuse_tombstone(row, value.entry == NULL, outcome->null_part, err);
    row->kind = ROW_DROPPED; /* it has no key of either kind, so there is no row to take away */
    return OPERATOR_DONE;
}

/* A value whose key cannot be worked out was never written, and is not written now. */
static enum operator_result key_if_any(struct key_builder *builder, const struct row *row,
                                       struct row_value value, struct key_outcome *outcome,
                                       struct aw_error *err)
{
    enum operator_result result = key_builder_of_value(builder, row, value, false, outcome, err);
    if (result != OPERATOR_BAD ||
        (err->kind != AW_ERROR_EXPRESSION && err->kind != AW_ERROR_CONVERSION))
        return result;
    outcome->key = (struct aw_bytes){0};
    return OPERATOR_DONE;
}

/* Of an update, also one that a filter has removed. */
static enum operator_result find_former_key(struct output_key *self, struct row *row, size_t index,
                                            struct key_outcome *now, struct aw_error *err)
{
    struct key_builder *builder = &self->builder;
    if (builder->plan->built_key->reads_sides) {
        aw_error_set(
            err, AW_ERROR_NO_KEY,
            "output.key reads a side, so the key of the row before this update is unknown\n"
            "  build the key from the input's own fields, or use `emit: changes`");
        return OPERATOR_BAD;
    }
    struct key_outcome former = {.room = &self->former_keys[index]};
    enum operator_result result = key_if_any(builder, row, row->before, &former, err);
    if (result == OPERATOR_DONE && row->kind == ROW_DROPPED)
        result = key_if_any(builder, row, own_value(row), now, err);
    if (result == OPERATOR_DONE && (now->key.data == NULL || !aw_bytes_equal(former.key, now->key)))
        row->former_key = former.key;
    return result;
}

static enum operator_result rekey(struct output_key *self, struct row *row, size_t index,
                                  struct aw_error *err)
{
    struct key_outcome outcome = {.room = &self->keys[index]};
    enum operator_result result = OPERATOR_DONE;
    if (row->kind == ROW_TOMBSTONE && !self->keys_tombstones)
        row->kind = ROW_DROPPED;
    if (AW_LIKELY(row->kind == ROW_VALUE))
        result = key_builder_of_row(&self->builder, row, &outcome, err);
    else if (row->kind == ROW_TOMBSTONE)
        result = key_tombstone(&self->builder, row, &outcome, err);
    if (result == OPERATOR_DONE && row->before.entry != NULL && row->entries[0] != NULL)
        result = find_former_key(self, row, index, &outcome, err);
    if (AW_UNLIKELY(result == OPERATOR_BAD))
        return evaluator_condemn(&self->builder.evaluator, row, err);
    row->key = outcome.key;
    return result;
}

static enum operator_result process(struct stream_operator *base, struct row *rows, size_t *count,
                                    struct aw_error *err)
{
    enum operator_result result = OPERATOR_DONE;
    size_t ready = 0;
    while (ready < *count &&
           (result = rekey((struct output_key *)base, &rows[ready], ready, err)) == OPERATOR_DONE)
        ready++;
    return operator_forward(base, rows, ready, result, count, err);
}

static void destroy(struct stream_operator *base)
{
    struct output_key *self = (struct output_key *)base;
    for (size_t i = 0; i < BATCH_ROWS; i++) {
        aw_buffer_free(&self->keys[i]);
        aw_buffer_free(&self->former_keys[i]);
    }
    key_builder_free(&self->builder);
    free(self);
}

struct stream_operator *output_key_create(const struct job *job)
{
    struct output_key *self = aw_allocate(1, sizeof *self);
    self->base =
        (struct stream_operator){.bind = bind_plan, .process = process, .destroy = destroy};
    self->keys_tombstones = job->enrich.emit != JOB_EMIT_CHANGES;
    key_builder_init(&self->builder);
    return &self->base;
}
