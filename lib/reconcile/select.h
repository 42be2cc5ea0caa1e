/* Applies an input's `fields`, `drop`, `rename` and `cast` to its folded subjects. Only the nodes
 * along their paths are copied, so a type that is used at two paths can differ between them. */
#pragma once

#include "lib/reconcile/shape.h"

/* Fails with AW_ERROR_USAGE if a path is in none of `subjects`, which are all of one input's or one
 * pattern's. */
AW_MUST_USE bool aw_selection_check(const struct subject *subjects, size_t count,
                                    struct aw_error *err);

/* NULL, with AW_ERROR_USAGE for a rename onto another field, or AW_ERROR_SCHEMA for a cast that
 * no version could pass. */
AW_MUST_USE const struct shape *aw_select(struct aw_arena *arena, const struct shape *whole,
                                          const struct aw_selection *selection,
                                          struct aw_error *err);

/* Fails with AW_ERROR_USAGE, naming `setting`, unless one of an input's subjects has `path`. With
 * `single`, the path may not lead through an array or a map. */
AW_MUST_USE bool aw_path_check(const struct subject *subjects, size_t count, const char *setting,
                               const char *path, bool single, struct aw_error *err);
