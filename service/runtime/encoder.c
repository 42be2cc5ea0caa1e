#include "service/runtime/encoder.h"

#include <stdlib.h>

#include "lib/base/memory.h"

struct encoder {
    struct stream_operator base;
    struct transaction *transaction;
    const struct catalog_plan *plan;
    bool new_keys;
    struct aw_workspace *workspace;
    struct aw_buffer value;
    struct aw_buffer header_list;
};

static bool bind_plan(struct stream_operator *self, const struct catalog_plan *plan,
                      struct aw_error *err)
{
    (void)err;
    ((struct encoder *)self)->plan = plan;
    return true;
}

static bool names_a_schema(const char *header, const char *confluent, const char *apicurio)
{
    return strcmp(header, confluent) == 0 || strncmp(header, apicurio, strlen(apicurio)) == 0;
}

/* All but those that name a schema which the output no longer has. */
static struct headers surviving_headers(struct encoder *encoder, const struct row *row)
{
    struct headers headers = row->headers;
    bool has_new_key =
        encoder->new_keys && (row->key.data == NULL || row->key.data != row->record->key.data);
    struct headers kept = {
        (void *)aw_buffer_reserve(&encoder->header_list, headers.count * sizeof *headers.items), 0};
    for (size_t i = 0; i < headers.count; i++) {
        const char *name = headers.items[i].name;
        if (!names_a_schema(name, AW_VALUE_SCHEMA_HEADER, "apicurio.value.") &&
            !(has_new_key && names_a_schema(name, AW_KEY_SCHEMA_HEADER, "apicurio.key.")))
            kept.items[kept.count++] = headers.items[i];
    }
    return kept;
}

static enum operator_result encode_value(struct encoder *encoder, const struct row *row,
                                         struct aw_bytes *value, struct aw_error *err)
{
    const struct catalog_plan *plan = encoder->plan;
    struct aw_buffer *out = &encoder->value;
    out->size = 0;
    aw_frame_write_prefix(plan->value_id, out);
    bool encoded =
        plan->assembler != NULL
            ? aw_assembler_run(plan->assembler, row->shares, encoder->workspace, out, err)
            : aw_program_run(row->shares[0].program, row->shares[0].record, encoder->workspace, out,
                             err);
    if (AW_UNLIKELY(!encoded))
        return OPERATOR_BAD;
    *value = aw_buffer_bytes(out);
    return catalog_check_first(plan, row->entries[0], CATALOG_VALUE, *value, err) ? OPERATOR_DONE
                                                                                  : OPERATOR_FAILED;
}

enum operator_result encoder_encode(struct stream_operator *self, const struct row *row,
                                    struct outgoing *result, struct aw_error *err)
{
    struct encoder *encoder = (struct encoder *)self;
    *result = (struct outgoing){
        .destination = TO_OUTPUT,
        .origin = {row->origin.input->topic, row->origin.partition, row->origin.offset},
        .timestamp_ms = row->record->timestamp_ms,
        .key = row->key,
        .headers = row->headers.count > 0 ? surviving_headers(encoder, row) : row->headers,
    };
    return row->kind == ROW_VALUE ? encode_value(encoder, row, &result->value, err) : OPERATOR_DONE;
}

static enum operator_result write_row(struct encoder *encoder, const struct row *row,
                                      struct aw_error *err)
{
    if (row->kind == ROW_DROPPED && row->former_key.data == NULL)
        return OPERATOR_DONE;
    struct outgoing result;
    enum operator_result encoded = encoder_encode(&encoder->base, row, &result, err);
    if (AW_UNLIKELY(encoded != OPERATOR_DONE))
        return encoded;
    if (AW_LIKELY(row->former_key.data == NULL))
        return transaction_write(encoder->transaction, &result, err);
    struct outgoing tombstone = result;
    tombstone.key = row->former_key;
    tombstone.value = (struct aw_bytes){0};
    enum operator_result written = transaction_write(encoder->transaction, &tombstone, err);
    return written == OPERATOR_DONE && row->kind != ROW_DROPPED
               ? transaction_write_too(encoder->transaction, &result, err)
               : written;
}

AW_FLATTEN static enum operator_result process(struct stream_operator *self, struct row *rows,
                                               size_t *count, struct aw_error *err)
{
    enum operator_result result = OPERATOR_DONE;
    size_t done = 0;
    while (done < *count &&
           (result = write_row((struct encoder *)self, &rows[done], err)) == OPERATOR_DONE)
        done++;
    *count = done;
    return result;
}

static void destroy(struct stream_operator *self)
{
    struct encoder *encoder = (struct encoder *)self;
    aw_workspace_destroy(encoder->workspace);
    aw_buffer_free(&encoder->value);
    aw_buffer_free(&encoder->header_list);
    free(encoder);
}

struct stream_operator *encoder_create(struct transaction *transaction, bool new_keys)
{
    struct encoder *encoder = aw_allocate(1, sizeof *encoder);
    *encoder = (struct encoder){
        .base = {.bind = bind_plan, .process = process, .destroy = destroy},
        .transaction = transaction,
        .new_keys = new_keys,
        .workspace = aw_workspace_create(),
    };
    return &encoder->base;
}
