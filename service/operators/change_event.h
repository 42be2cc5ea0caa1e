/* The change event that a row was unwrapped from. */
#pragma once

#include "service/catalog/events.h"

struct change_event {
    const struct catalog_events *schema;
    struct aw_change change;
    /* By column of the row: whether it holds the placeholder. NULL if none does. */
    bool *unavailable;
};
