/* Small tools that the parts of reconciling share. */
#pragma once

#include "lib/avro/label.h"
#include "lib/base/json.h"

/* A type that is not a union counts as its own only branch. */
static inline size_t aw_branch_count(const struct aw_type *type)
{
    return type->kind == AW_UNION ? type->count : 1;
}

static inline const struct aw_type *aw_branch_at(const struct aw_type *type, size_t index)
{
    return type->kind == AW_UNION ? type->branches[index] : type;
}

bool aw_holds_null(const struct aw_type *type);

/* The number of branches other than null. */
size_t aw_value_branch_count(const struct aw_type *type);

/* The first branch other than null, or NULL. */
const struct aw_type *aw_value_branch(const struct aw_type *type);

/* A string that means nothing more, and so can hold any value's text form. */
bool aw_is_bare_string(const struct aw_type *type);

AW_MUST_USE struct aw_type *aw_type_copy(struct aw_arena *arena, const struct aw_type *type);

/* ["null", type]. */
AW_MUST_USE const struct aw_type *aw_type_or_null(struct aw_arena *arena,
                                                  const struct aw_type *type);

/* The type if it is a record, else a record without a name whose one field, `value`, has it. */
const struct aw_type *aw_type_as_record(struct aw_arena *arena, const struct aw_type *type);

/* Copies the text of `buffer`, and frees that. */
const char *aw_take_text(struct aw_arena *arena, struct aw_buffer *buffer);

/* What aw_type_describe writes. */
const char *aw_type_text(struct aw_arena *arena, const struct aw_type *type);

/* The dotted path of `name` in `parent`, which is "" at the top level. */
const char *aw_path_join(struct aw_arena *arena, const char *parent, const char *name);
