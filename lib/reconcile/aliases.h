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

/* Fails with AW_ERROR_USAGE for an alias whose old path is in no version of its input's value or
 * key. `keys` has the key's versions for each of the request's inputs. */
AW_MUST_USE bool aw_check_aliases(const struct aw_reconcile_request *values,
                                  const struct aw_reconcile_input *keys, struct aw_error *err);
