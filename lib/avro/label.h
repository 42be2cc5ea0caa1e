/* What Kafka Connect and Debezium mean by the `connect.name` of a type, its label.
 *
 * The parser gives a labelled date, time, timestamp or decimal the `logical`, `scale` and
 * `precision` of that meaning, so most code need not know of labels. */
#pragma once

#include "lib/avro/schema.h"

struct aw_label {
    const char *name;
    enum aw_kind kind; /* on any other the name means nothing */
    enum aw_logical logical;
    int decimals;
    const char *meaning; /* for the manual */
};

extern const struct aw_label aw_labels[];
extern const size_t aw_label_count;

/* Sets `label`, and the meaning that no `logicalType` states. The rest of the type is complete. */
void aw_type_resolve_label(struct aw_type *type);

/* Whether only the label says what the type means, so that it is written with no `logicalType`. */
static inline bool aw_type_is_only_labelled(const struct aw_type *type)
{
    return type->label != NULL && type->logical_name == NULL;
}

/* A string that holds a timestamp with an offset. Its text form is that string. */
static inline bool aw_type_is_zoned(const struct aw_type *type)
{
    return type->label != NULL && type->kind == AW_STRING;
}

/* Whether the type casts to and compares with UTC timestamps: they, a zoned string, and Debezium's
 * local timestamps, but not Avro's. */
static inline bool aw_type_meets_utc(const struct aw_type *type)
{
    return type->logical == AW_LOGICAL_TIMESTAMP || aw_type_is_zoned(type) ||
           (type->logical == AW_LOGICAL_LOCAL_TIMESTAMP && type->label != NULL);
}

/* Debezium's record of `scale` and `value`, with both as they were. The functions of leaf.h and
 * convert.h take it as a leaf, whose `bytes` are its whole encoding. */
bool aw_type_is_decimal_record(const struct aw_type *type);

/* A decimal whose scale is in each value: that record, or Avro's `big-decimal`. */
static inline bool aw_type_is_variable_decimal(const struct aw_type *type)
{
    return type->logical == AW_LOGICAL_BIG_DECIMAL ||
           (type->label != NULL && aw_type_is_decimal_record(type));
}

/* A decimal of either sort, which aw_leaf_decimal reads. */
static inline bool aw_type_is_decimal(const struct aw_type *type)
{
    return type->logical == AW_LOGICAL_DECIMAL || aw_type_is_variable_decimal(type);
}

/* A leaf, or a record that stands for one. */
static inline bool aw_type_is_scalar(const struct aw_type *type)
{
    return aw_type_is_leaf(type) || aw_type_is_variable_decimal(type);
}
