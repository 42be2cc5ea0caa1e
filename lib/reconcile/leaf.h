/* The rules for scalar types: which one type can stand for a set of them. Each function
 * gives NULL where there is none. */
#pragma once

#include "lib/avro/schema.h"

struct leaves {
    const struct aw_type **types;
    size_t count;
};

/* Adds a type, unless it is identical to the last. */
void aw_leaves_add(struct leaves *leaves, struct aw_arena *arena, const struct aw_type *type);

void aw_leaves_add_all(struct leaves *leaves, struct aw_arena *arena, struct leaves more);

/* An int, long, float or double without a logical type. */
bool aw_leaf_is_number(const struct aw_type *type);

/* Whether a logical type or `connect.name` says what the stored value means. */
bool aw_leaf_has_unit(const struct aw_type *type);

/* Whether `wide` holds each value of `type` exactly, and not merely as text. */
bool aw_leaf_holds(const struct aw_type *wide, const struct aw_type *type);
bool aw_leaf_holds_all(const struct aw_type *wide, struct leaves leaves);

/* For versions of a subject: the one that the others promote to exactly, or the pooled symbols. */
const struct aw_type *aw_leaves_promote(struct aw_arena *arena, struct leaves leaves);

/* For `on_conflict: widen`: the narrowest type that holds every value exactly. */
const struct aw_type *aw_leaves_widen(struct aw_arena *arena, struct leaves leaves);

/* What a published type may grow into for `leaves`: old values keep their meaning. Units and scales
 * stay, so the result need not hold every new value. */
const struct aw_type *aw_leaf_grow(struct aw_arena *arena, const struct aw_type *published,
                                   struct leaves leaves);

/* Whether Avro's resolution lets a reader of one kind read what was written as another. */
bool aw_kind_reads(enum aw_kind reader, enum aw_kind writer);
