/* What the parts of the schema model share, and its users do not need. */
#pragma once

#include "lib/avro/schema.h"

/* The primitive with this name, or NULL. */
const struct aw_type *aw_type_primitive_named(const char *name);

/* What precedes the last dot of a full name, or "". */
const char *aw_namespace_of(struct aw_arena *arena, const char *name);

/* A whole number from 0 to INT_MAX, bare or in quotes; or -1. */
int aw_count_of(const json_t *json);

/* Sets `logical` and `scale` from `logical_name`. A decimal's precision and scale are set first. */
void aw_type_resolve_logical(struct aw_type *type);

/* Checks the limits on depth and fields, as if each use of a named type were written out. */
AW_MUST_USE bool aw_type_check_extent(const struct aw_type *type, struct aw_error *err);

/* Sets the error for a schema that is too deep, and is false. */
bool aw_type_refuse_depth(struct aw_error *err);
