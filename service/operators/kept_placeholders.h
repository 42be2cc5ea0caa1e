/* In an input that is a table: gives a column that holds Debezium's placeholder its value from the
 * key's last row. */
#pragma once

#include "service/operators/change_event.h"
#include "service/operators/kept_record.h"
#include "service/operators/operator.h"

/* Scratch memory. Zero is a new one. */
struct kept_placeholders {
    struct aw_buffer filled;
    struct aw_buffer scratch;
    struct aw_buffer header_list;
};

void kept_placeholders_free(struct kept_placeholders *self);

static inline bool kept_placeholders_wanted(const struct row *row)
{
    return row->kind == ROW_VALUE && row->event != NULL && row->event->unavailable != NULL &&
           row->event->schema->needs_last_row;
}

/* `last` is the key's packed record, or absent. `*filled` is the row's new value until the next
 * call, or absent if there is no last row. */
AW_MUST_USE enum operator_result
kept_placeholders_fill(struct kept_placeholders *self, struct row *row, struct aw_bytes last,
                       struct aw_bytes key_form, struct aw_bytes *filled, struct aw_error *err);

/* For a kept record that has been unwrapped again. `filled` may be absent. */
static inline void kept_placeholders_put_back(struct row *row, struct aw_bytes filled)
{
    if (filled.data == NULL || row->event == NULL || row->event->unavailable == NULL)
        return;
    row->shares[0].record = filled;
    aw_columns_find_placeholders(&row->event->schema->columns, filled, row->event->unavailable);
}
