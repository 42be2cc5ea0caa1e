#include "service/operators/change_event.h"

static bool path_enters(const struct aw_expr_reference *reference, const char *name)
{
    return reference->length == 0 || strcmp(reference->path[0], name) == 0;
}

static bool image_holds(const struct aw_columns *columns, struct aw_row_image image,
                        const struct aw_expr_reference *reference)
{
    return image.has_placeholder &&
           (reference->length < 2 ||
            aw_columns_has_placeholder(columns, image.bytes, reference->path[1]));
}

void change_event_mark(const struct change_event *event, const struct scope_source *source,
                       struct aw_expr_argument *values)
{
    const struct aw_change *change = &event->change;
    if (AW_LIKELY(!change->before.has_placeholder && !change->after.has_placeholder))
        return;
    const struct aw_columns *columns = &event->schema->columns;
    for (size_t i = 0; i < source->count; i++) {
        const struct aw_expr_reference *reference = source->references[i];
        if (source->root == AW_EXPR_EVENT) {
            values[i].unavailable =
                (path_enters(reference, "before") &&
                 image_holds(columns, change->before, reference)) ||
                (path_enters(reference, "after") && image_holds(columns, change->after, reference));
        } else if (source->root == AW_EXPR_ROW && source->share == 0 &&
                   event->unavailable != NULL) {
            int place = event->schema->read_columns[source->number][i];
            values[i].unavailable = place != AW_NO_SOURCE && event->unavailable[place];
        }
    }
}
