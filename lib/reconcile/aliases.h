/* An input's `aliases`: renames that its producer made with no Avro alias. */
#pragma once

#include "lib/reconcile/reconcile.h"

/* The names that a field got later, in order. */
struct later_names {
    const char **names;
    size_t count;
};

/* Adds to `table` each field of `schema` that one of the input's aliases renames, as
 * `const struct aw_field *` -> `struct later_names`. A key is also searched for the columns of
 * Debezium's `before` and `after`. */
void aw_find_renamed_fields(struct aw_arena *arena, const struct aw_reconcile_input *input,
                            const struct aw_type *schema, bool is_key, struct aw_table *table);

/* Whether `schema` has the old field of the input's alias number `index`. */
bool aw_alias_applies(const struct aw_reconcile_input *input, size_t index,
                      const struct aw_type *schema, bool is_key);
