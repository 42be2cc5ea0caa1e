#include "service/operators/kept_placeholders.h"

#include "lib/reconcile/optional_top.h"
#include "service/operators/decode.h"

void kept_placeholders_free(struct kept_placeholders *self)
{
    aw_buffer_free(&self->filled);
    aw_buffer_free(&self->scratch);
    aw_buffer_free(&self->header_list);
}

enum operator_result kept_placeholders_fill(struct kept_placeholders *self, struct row *row,
                                            struct aw_bytes last, struct aw_bytes key_form,
                                            struct aw_bytes *filled, struct aw_error *err)
{
    if (last.data == NULL)
        return OPERATOR_DONE;
    struct kept_record kept = kept_record_unpack(last, key_form, &self->header_list);
    struct row earlier = {.partition = row->partition,
                          .origin = row->origin,
                          .record = &kept.record,
                          .headers = kept.headers};
    kept.record.offset = row->record->offset;
    const struct catalog_entry *entry = NULL;
    struct aw_bytes body;
    enum operator_result result = decode_part(&earlier, CATALOG_VALUE, &entry, &body, err);
    if (result != OPERATOR_DONE)
        return result == OPERATOR_BAD ? OPERATOR_DONE : result;
    const struct catalog_events *events = entry->events;
    struct aw_change change;
    if ((entry->optional_top != NULL && !aw_open_optional_top(entry->optional_top, &body, err)) ||
        !aw_envelope_open(&events->envelope, events->columns.placeholder, body, &change, err))
        return OPERATOR_DONE;
    self->filled.size = 0;
    aw_columns_fill(&row->event->schema->columns, row->shares[0].record, &events->columns,
                    kept.filled.data != NULL ? kept.filled : change.after.bytes, &self->scratch,
                    &self->filled);
    *filled = aw_buffer_bytes(&self->filled);
    kept_placeholders_put_back(row, *filled);
    return OPERATOR_DONE;
}
