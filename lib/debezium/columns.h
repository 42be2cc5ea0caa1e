/* Which columns of a row hold the placeholder, and how they get their values back from the key's
 * last row. Every row here is checked, as aw_envelope_open leaves it. */
#pragma once

#include "lib/debezium/placeholder.h"

/* One writer's row, as a job uses it. The arrays go by the place of a field in `type`. */
struct aw_columns {
    const struct aw_type *type;
    const struct aw_placeholder *placeholder;
    const char **names;      /* each as the newest version has it, whatever it was called here */
    struct aw_table by_name; /* to the field */
    bool *is_used;           /* the output has it, or an expression or a match reads it */
};

/* With no column used. Borrows all. */
struct aw_columns aw_columns_make(struct aw_arena *arena, const struct aw_type *type,
                                  const char **names, const struct aw_placeholder *placeholder);

/* Sets `unavailable[i]` for each column. */
void aw_columns_find_placeholders(const struct aw_columns *columns, struct aw_bytes row,
                                  bool *unavailable);

/* Whether the column of this name, the newest or its own, holds it. */
bool aw_columns_has_placeholder(const struct aw_columns *columns, struct aw_bytes row,
                                const char *name);

/* Appends `row`, with each placeholder in a used column replaced by that column's value in `last`,
 * a row of any version of the table. One stays where `last` lacks the column, or has a value that
 * the column's present type does not hold. */
void aw_columns_fill(const struct aw_columns *columns, struct aw_bytes row,
                     const struct aw_columns *last_columns, struct aw_bytes last,
                     struct aw_buffer *scratch, struct aw_buffer *out);

/* Appends `row` with the strings, bytes, arrays and maps that are not used made empty. It serves as
 * `last` as well as the whole does. */
void aw_columns_thin(const struct aw_columns *columns, struct aw_bytes row, struct aw_buffer *out);

/* Sets AW_ERROR_UNAVAILABLE for a placeholder in the column at `place`. Is false. */
bool aw_columns_refuse(const struct aw_columns *columns, size_t place, struct aw_error *err);
