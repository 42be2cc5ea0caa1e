#include "service/operators/decode.h"

#include <stdlib.h>

#include "lib/base/memory.h"
#include "lib/reconcile/optional_top.h"

AW_RARE static enum operator_result go_without(const struct row *row, enum catalog_part part,
                                               enum catalog_answer answer, struct aw_error *err)
{
    struct partition *partition = row->partition;
    int64_t offset = row->record->offset;
    partition->awaits_schema = answer != CATALOG_BAD;
    if (answer == CATALOG_BAD) {
        if (part == CATALOG_KEY)
            aw_error_prefix(err, "its key");
        return OPERATOR_BAD;
    }
    if (answer == CATALOG_MISSING && !aw_wait_covers(&partition->schema_wait, offset) &&
        !partition_begin_wait(partition, offset, CATALOG_PATIENCE_MS, &partition->schema_wait, err))
        return OPERATOR_FAILED;
    return OPERATOR_NOT_YET;
}

enum operator_result decode_part(const struct row *row, enum catalog_part part,
                                 const struct catalog_entry **entry, struct aw_bytes *body,
                                 struct aw_error *err)
{
    const struct record *record = row->record;
    const struct aw_wait *wait = &row->partition->schema_wait;
    bool is_key = part == CATALOG_KEY;
    struct aw_frame_headers framing = {0};
    for (size_t i = 0; i < row->headers.count; i++)
        aw_frame_note_header(&framing, is_key, row->headers.items[i].name,
                             row->headers.items[i].value);
    struct aw_schema_ref ref;
    enum catalog_answer answer = CATALOG_BAD;
    if (AW_LIKELY(aw_frame_split(row->origin.input->settings->framing,
                                 is_key ? record->key : record->value, &framing, &ref, body, err)))
        answer = catalog_find(row->origin.input->schemas, part, &ref,
                              aw_wait_covers(wait, record->offset) ? wait->deadline_ms : INT64_MAX,
                              entry, err);
    return AW_LIKELY(answer == CATALOG_FOUND) ? OPERATOR_DONE : go_without(row, part, answer, err);
}

static enum operator_result decode(struct row *row, struct aw_error *err)
{
    const struct catalog_entry *entry = NULL;
    struct aw_bytes body = {0};
    enum operator_result result = OPERATOR_DONE;
    if (row->kind == ROW_VALUE)
        result = decode_part(row, CATALOG_VALUE, &entry, &body, err);
    if (AW_UNLIKELY(result == OPERATOR_DONE && entry != NULL && entry->optional_top != NULL)) {
        if (!aw_open_optional_top(entry->optional_top, &body, err)) {
            result = OPERATOR_BAD;
        } else if (body.data == NULL) {
            row->kind = ROW_TOMBSTONE;
            entry = NULL;
        }
    }
    row_set_share(row, 0, result == OPERATOR_DONE ? entry : NULL, body);
    return result;
}

AW_FLATTEN static enum operator_result process(struct stream_operator *self, struct row *rows,
                                               size_t *count, struct aw_error *err)
{
    rows[0].partition->awaits_schema = false;
    enum operator_result result = OPERATOR_DONE;
    size_t ready = 0;
    while (ready < *count && (result = decode(&rows[ready], err)) == OPERATOR_DONE)
        ready++;
    return operator_forward(self, rows, ready, result, count, err);
}

static void destroy(struct stream_operator *self)
{
    free(self);
}

struct stream_operator *decode_create(void)
{
    struct stream_operator *self = aw_allocate(1, sizeof *self);
    *self = (struct stream_operator){.process = process, .destroy = destroy};
    return self;
}
