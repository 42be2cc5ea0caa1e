/* What Debezium writes in place of a large column that an update left unchanged. */
#pragma once

#include "lib/avro/schema.h"

/* The text is a string's form, and gives the others. */
struct aw_placeholder {
    struct aw_bytes text;
    struct aw_bytes hstore; /* {"TEXT":"TEXT"} */
    struct aw_bytes uuid;   /* the one item of an array of uuids */
};

/* Borrows `text`, which is not empty. */
struct aw_placeholder aw_placeholder_make(struct aw_arena *arena, const char *text);

/* Whether a column of this type, or of one of its branches, can hold it. */
bool aw_placeholder_fits(const struct aw_type *type);

/* Both take the checked encoding of a type that is no union. */
bool aw_placeholder_is(const struct aw_placeholder *placeholder, const struct aw_type *type,
                       struct aw_bytes value);

/* A quick test that most values fail. */
static inline bool aw_placeholder_may_be(const struct aw_placeholder *placeholder,
                                         const struct aw_type *type, struct aw_bytes value)
{
    if (type->kind != AW_STRING && type->kind != AW_BYTES)
        return type->element != NULL;
    /* The text ends the encoding. */
    size_t size = placeholder->text.size;
    return value.size > size && (value.data[value.size - size] == placeholder->text.data[0] ||
                                 value.data[value.size - 1] == '}');
}
