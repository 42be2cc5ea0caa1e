/* One value of a type that has no parts: its encoding and its text form. */
#pragma once

#include "lib/avro/binary.h"
#include "lib/avro/label.h"
#include "lib/avro/number.h"

/* The type says which member counts. */
union aw_leaf {
    int64_t integer;       /* boolean, int, long; an enum's index */
    double real;           /* float, double */
    struct aw_bytes bytes; /* bytes, string, fixed; borrowed */
};

static inline bool aw_type_is_real(const struct aw_type *type)
{
    return type->kind == AW_FLOAT || type->kind == AW_DOUBLE;
}

static inline bool aw_type_is_integer(const struct aw_type *type)
{
    return type->kind == AW_INT || type->kind == AW_LONG;
}

static inline bool aw_type_is_binary(const struct aw_type *type)
{
    return type->kind == AW_BYTES || type->kind == AW_FIXED;
}

/* A string that holds any text, as a uuid does not. */
static inline bool aw_type_is_text(const struct aw_type *type)
{
    return type->kind == AW_STRING && type->logical != AW_LOGICAL_UUID;
}

/* Fails with AW_ERROR_MALFORMED. */
AW_MUST_USE bool aw_leaf_read(const struct aw_type *type, struct aw_cursor *in, union aw_leaf *leaf,
                              struct aw_error *err);

/* Says why no leaf, index of a union, or head of a block can be read at `in`. Is false. */
bool aw_leaf_explain(const struct aw_type *type, struct aw_cursor in, struct aw_error *err);

/* A decimal as it is stored: `unscaled` times ten to the minus `scale`. */
struct aw_stored_decimal {
    struct aw_bytes unscaled;
    int scale; /* below zero only in a variable decimal */
};

/* Takes apart the `bytes` of any type that aw_type_is_decimal. Fails with AW_ERROR_MALFORMED. */
AW_MUST_USE bool aw_leaf_stored_decimal(const struct aw_type *type, struct aw_bytes bytes,
                                        struct aw_stored_decimal *decimal, struct aw_error *err);

/* The value of those `bytes`. Fails in that way, or with AW_ERROR_TOO_LARGE. */
AW_MUST_USE bool aw_leaf_decimal(const struct aw_type *type, struct aw_bytes bytes,
                                 struct aw_number *number, struct aw_error *err);

/* Appends the text form. Fails as aw_leaf_decimal does. */
AW_MUST_USE bool aw_leaf_format(const struct aw_type *type, union aw_leaf leaf,
                                struct aw_buffer *out, struct aw_error *err);

/* These append the encoding of a value of `type`. They fail if it has no such value, and may then
 * have appended a part. */
AW_MUST_USE bool aw_leaf_write_integer(const struct aw_type *type, int64_t value,
                                       struct aw_buffer *out);
AW_MUST_USE bool aw_leaf_write_real(const struct aw_type *type, double value,
                                    struct aw_buffer *out);
AW_MUST_USE bool aw_leaf_write_bytes(const struct aw_type *type, struct aw_bytes value,
                                     struct aw_buffer *out);
AW_MUST_USE bool aw_leaf_write_number(const struct aw_type *type, const struct aw_number *value,
                                      struct aw_buffer *out);
/* For a variable decimal, which keeps `scale`. aw_leaf_write_number takes the least it needs. */
AW_MUST_USE bool aw_leaf_write_scaled(const struct aw_type *type, const struct aw_number *value,
                                      int scale, struct aw_buffer *out);
AW_MUST_USE bool aw_leaf_parse(const struct aw_type *type, struct aw_bytes text,
                               struct aw_buffer *out);

/* Sets AW_ERROR_CONVERSION for a value, shown by its text, that is no `type`. Is false. */
bool aw_leaf_refuse(const struct aw_type *type, struct aw_bytes text, struct aw_error *err);
