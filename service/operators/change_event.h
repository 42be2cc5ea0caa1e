/* The change event that a row was unwrapped from. */
#pragma once

#include "service/catalog/events.h"

struct change_event {
    const struct catalog_events *schema;
    struct aw_change change;
    /* By column of the row: whether it holds the placeholder. NULL if none does. */
    bool *unavailable;
    bool *unavailable_before; /* the same, of the row's `before` if it has one */
};

/* Marks those of a source's `values` that are the placeholder, or hold it. The source reads the
 * event, or the row that came of it. */
void change_event_mark(const struct change_event *event, const struct scope_source *source,
                       struct aw_expr_argument *values);
