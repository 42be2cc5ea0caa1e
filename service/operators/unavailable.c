#include "service/operators/unavailable.h"

#include <stdlib.h>

#include "lib/base/memory.h"
#include "service/operators/change_event.h"

struct unavailable {
    struct stream_operator base;
    enum unavailable_harm harm;
};

static bool is_harmless(const struct row *row, enum unavailable_harm harm, struct aw_error *err)
{
    if (AW_LIKELY(row->event == NULL || row->event->unavailable == NULL) || row->kind != ROW_VALUE)
        return true;
    const struct catalog_events *schema = row->event->schema;
    for (size_t i = 0; i < schema->columns.type->count; i++) {
        if (row->event->unavailable[i] &&
            (schema->is_matched[i] || (harm == UNAVAILABLE_IF_WRITTEN && schema->is_written[i])))
            return aw_columns_refuse(&schema->columns, i, err);
    }
    return true;
}

static enum operator_result process(struct stream_operator *self, struct row *rows, size_t *count,
                                    struct aw_error *err)
{
    size_t ready = 0;
    while (ready < *count && is_harmless(&rows[ready], ((struct unavailable *)self)->harm, err))
        ready++;
    return operator_forward(self, rows, ready, OPERATOR_BAD, count, err);
}

static void destroy(struct stream_operator *self)
{
    free(self);
}

struct stream_operator *unavailable_create(enum unavailable_harm harm)
{
    struct unavailable *self = aw_allocate(1, sizeof *self);
    *self = (struct unavailable){{.process = process, .destroy = destroy}, harm};
    return &self->base;
}
