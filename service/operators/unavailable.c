#include "service/operators/unavailable.h"

#include <stdlib.h>

#include "lib/base/memory.h"
#include "service/operators/change_event.h"

static bool is_whole(const struct row *row, struct aw_error *err)
{
    if (AW_LIKELY(row->event == NULL || row->event->unavailable == NULL) || row->kind != ROW_VALUE)
        return true;
    const struct aw_columns *columns = &row->event->schema->columns;
    for (size_t i = 0; i < columns->type->count; i++) {
        if (row->event->unavailable[i] && columns->is_written[i])
            return aw_columns_refuse(columns, i, err);
    }
    return true;
}

static enum operator_result process(struct stream_operator *self, struct row *rows, size_t *count,
                                    struct aw_error *err)
{
    size_t ready = 0;
    while (ready < *count && is_whole(&rows[ready], err))
        ready++;
    return operator_forward(self, rows, ready, OPERATOR_BAD, count, err);
}

static void destroy(struct stream_operator *self)
{
    free(self);
}

struct stream_operator *unavailable_create(void)
{
    struct stream_operator *self = aw_allocate(1, sizeof *self);
    *self = (struct stream_operator){.process = process, .destroy = destroy};
    return self;
}
