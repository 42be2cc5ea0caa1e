#include "service/operators/avro_key.h"

#include <stdlib.h>

#include "lib/base/memory.h"
#include "service/operators/decode.h"

struct avro_key {
    struct stream_operator base;
    const struct catalog_plan *plan;
    struct aw_workspace *workspace;
    struct aw_buffer keys[BATCH_ROWS];
};

static bool bind_plan(struct stream_operator *self, const struct catalog_plan *plan,
                      struct aw_error *err)
{
    (void)err;
    ((struct avro_key *)self)->plan = plan;
    return true;
}

static enum operator_result rewrite(struct avro_key *self, struct row *row, struct aw_buffer *key,
                                    struct aw_error *err)
{
    if (row->kind == ROW_DROPPED || row->key.data == NULL ||
        row->origin.input->settings->key_format != JOB_KEY_AVRO)
        return OPERATOR_DONE;
    const struct catalog_entry *entry = NULL;
    struct aw_bytes body;
    enum operator_result result = decode_part(row, CATALOG_KEY, &entry, &body, err);
    if (result != OPERATOR_DONE)
        return result;
    key->size = 0;
    aw_frame_write_prefix(self->plan->key_id, key);
    if (!aw_program_run(entry->program, body, self->workspace, key, err)) {
        aw_error_prefix(err, "its key");
        return OPERATOR_BAD;
    }
    row->key = aw_buffer_bytes(key);
    return catalog_check_first(self->plan, entry, CATALOG_KEY, row->key, err) ? OPERATOR_DONE
                                                                              : OPERATOR_FAILED;
}

static enum operator_result process(struct stream_operator *base, struct row *rows, size_t *count,
                                    struct aw_error *err)
{
    struct avro_key *self = (struct avro_key *)base;
    enum operator_result result = OPERATOR_DONE;
    size_t ready = 0;
    while (ready < *count &&
           (result = rewrite(self, &rows[ready], &self->keys[ready], err)) == OPERATOR_DONE)
        ready++;
    return operator_forward(base, rows, ready, result, count, err);
}

static void destroy(struct stream_operator *base)
{
    struct avro_key *self = (struct avro_key *)base;
    for (size_t i = 0; i < BATCH_ROWS; i++)
        aw_buffer_free(&self->keys[i]);
    aw_workspace_destroy(self->workspace);
    free(self);
}

struct stream_operator *avro_key_create(void)
{
    struct avro_key *self = aw_allocate(1, sizeof *self);
    self->base =
        (struct stream_operator){.bind = bind_plan, .process = process, .destroy = destroy};
    self->workspace = aw_workspace_create();
    return &self->base;
}
