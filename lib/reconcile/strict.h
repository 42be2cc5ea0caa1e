/* Old registries hold schemas that new ones refuse. These make their parts fit to publish, and
 * return their argument where it already is. */
#pragma once

#include "lib/avro/schema.h"

/* A field's name or a symbol: `unit-price` is `unit_price`, `2nd` is `_2nd`, `é` is `_u00E9`. */
const char *aw_strict_name(struct aw_arena *arena, const char *name);

/* A type's full name. */
const char *aw_strict_full_name(struct aw_arena *arena, const char *name);

bool aw_is_strict_name(const char *name);

/* For a symbol whose strict name is taken. It spells out each odd byte: `a-b` is `a_x2Db`. */
const char *aw_escaped_name(struct aw_arena *arena, const char *symbol);

/* A new object with the same values, which stay shared. `properties` may be NULL. */
AW_MUST_USE json_t *aw_properties_copy(struct aw_arena *arena, const json_t *properties);

/* Properties without a default, and without a `doc` or `order` of the wrong form. */
const json_t *aw_strict_properties(struct aw_arena *arena, const json_t *properties);

const json_t *aw_properties_without(struct aw_arena *arena, const json_t *properties,
                                    const char *key);

/* Whether `value`, which may be NULL, is a valid default for the type. */
bool aw_default_fits(const struct aw_type *type, const json_t *value);
