/* What is allowed, but probably not meant. Each adds to the "warnings" of an explanation. */
#pragma once

#include "lib/reconcile/draft.h"

/* Of names that differ only by case, and of merged fields whose docs differ. */
void aw_warn_of_fields(json_t *warnings, struct aw_arena *arena, const char *path,
                       const struct form *record);

/* Of a conflict that became a string, and of a published unit or scale coarser than an input's. */
void aw_warn_of_text(json_t *warnings, struct aw_arena *arena, const char *path,
                     const struct slot *slot, bool is_key);

/* Of dropped fields that the subject still has at other paths. */
void aw_warn_of_survivors(json_t *warnings, struct aw_arena *arena, const struct subject *subject);
