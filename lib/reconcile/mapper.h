/* The parts of mapping a writer to the draft that also serve for one path of it. */
#pragma once

#include "lib/reconcile/draft.h"

struct mapper {
    struct aw_arena *arena;
    const struct subject *subject;
    struct aw_table records;       /* those that are mapped so far */
    const struct form *shared_top; /* of which only the fields of `share` are mapped; or NULL */
    int share;
};

/* Which of the slot's forms takes a member's branch, other than null. */
size_t aw_form_index(const struct slot *slot, const struct shape *shape,
                     const struct member *member, size_t branch);

/* From that branch to the form. */
const struct aw_mapping *aw_map_form(struct mapper *mapper, const struct form *form,
                                     const struct shape *shape, const struct member *member,
                                     size_t branch);

/* From all of a member's branches to the slot. */
const struct aw_mapping *aw_map_member(struct mapper *mapper, const struct slot *slot,
                                       const struct shape *shape, const struct member *member);
