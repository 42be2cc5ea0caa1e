/* A value less all that an expression does not read of it. What is left merges as any shape does,
 * so a name after a subscript follows aliases, and has the type that it would have before one. */
#pragma once

#include "lib/reconcile/draft.h"

/* One way into a value. */
struct step {
    const char *name;            /* of a field, as the expression spells it; NULL for the items */
    const struct column *column; /* that field in the row; NULL among an input's own fields */
};

struct steps {
    const struct step *items;
    size_t count;
};

/* Each record on the way keeps at most its step's field, under the step's name. Sets `is_reached`
 * if the shape has something at the end of the way. */
const struct shape *aw_narrow(struct aw_arena *arena, const struct shape *shape, struct steps steps,
                              bool *is_reached);

/* For a slot of such shapes: undoes the repair of the names, and gives the slot where the steps
 * end, or where a conflict stops them. */
const struct slot *aw_narrowed_end(const struct slot *slot, struct steps steps);
