#include "lib/expr/value_type.h"

#include <sys/param.h>

#include "lib/avro/temporal.h"

enum {
    INT_DIGITS = 10,
    LONG_DIGITS = 19,
};

enum aw_category aw_category_of(const struct aw_type *type)
{
    if (aw_type_is_variable_decimal(type))
        return AW_CATEGORY_VARIABLE_DECIMAL;
    if (type->logical == AW_LOGICAL_DECIMAL)
        return AW_CATEGORY_DECIMAL;
    if (type->logical == AW_LOGICAL_DATE)
        return AW_CATEGORY_DATE;
    if (aw_type_is_temporal(type))
        return type->logical == AW_LOGICAL_TIME ? AW_CATEGORY_TIME : AW_CATEGORY_TIMESTAMP;
    if (type->kind == AW_STRING || type->kind == AW_ENUM || type->logical == AW_LOGICAL_UUID)
        return AW_CATEGORY_TEXT;
    if (aw_type_is_integer(type))
        return AW_CATEGORY_INTEGER;
    if (aw_type_is_real(type))
        return AW_CATEGORY_REAL;
    if (aw_type_is_binary(type))
        return AW_CATEGORY_BYTES;
    if (type->kind == AW_BOOLEAN)
        return AW_CATEGORY_BOOLEAN;
    return type->kind == AW_NULL ? AW_CATEGORY_NULL : AW_CATEGORY_ENCODED;
}

#define TIMESTAMP(name, decimals)                                                                  \
    {                                                                                              \
        .kind = AW_LONG, .logical = AW_LOGICAL_TIMESTAMP, .logical_name = (name),                  \
        .scale = (decimals)                                                                        \
    }

const struct aw_type *aw_timestamp_type(int decimals)
{
    static const struct aw_type types[] = {TIMESTAMP("timestamp-millis", 3),
                                           TIMESTAMP("timestamp-micros", 6),
                                           TIMESTAMP("timestamp-nanos", 9)};
    return &types[decimals / 3 - 1];
}

const struct aw_type *aw_uuid_type(void)
{
    static const struct aw_type type = {
        .kind = AW_STRING, .logical = AW_LOGICAL_UUID, .logical_name = "uuid"};
    return &type;
}

const struct aw_type *aw_decimal_type(struct aw_arena *arena, int whole_digits, int scale)
{
    struct aw_type *type = aw_arena_allocate(arena, 1, sizeof *type);
    *type = (struct aw_type){
        .kind = AW_BYTES,
        .logical = AW_LOGICAL_DECIMAL,
        .logical_name = "decimal",
        .precision = MAX(1, MIN(whole_digits + scale, AW_DECIMAL_MAX_DIGITS)),
        .scale = scale,
    };
    return type;
}

int aw_whole_digits(const struct aw_type *type)
{
    if (type->logical == AW_LOGICAL_DECIMAL)
        return MIN(type->precision - type->scale, AW_DECIMAL_MAX_DIGITS);
    return type->kind == AW_INT ? INT_DIGITS : LONG_DIGITS;
}

int aw_null_branch(const struct aw_type *type)
{
    for (size_t i = 0; type->kind == AW_UNION && i < type->count; i++) {
        if (type->branches[i]->kind == AW_NULL)
            return (int)i;
    }
    return -1;
}

const struct aw_type *aw_type_unwrapped(const struct aw_type *type)
{
    int null = aw_null_branch(type);
    size_t others = type->count - (null >= 0);
    if (type->kind != AW_UNION || others > 1)
        return type;
    return others == 0 ? aw_type_primitive(AW_NULL) : type->branches[null == 0];
}

const struct aw_type *aw_expr_or_null(struct aw_arena *arena, const struct aw_type *type)
{
    if (type->kind == AW_NULL || aw_null_branch(type) >= 0)
        return type;
    struct aw_type *wider = aw_arena_allocate(arena, 1, sizeof *wider);
    wider->kind = AW_UNION;
    AW_PUSH(arena, wider->branches, wider->count, aw_type_primitive(AW_NULL));
    if (type->kind != AW_UNION)
        AW_PUSH(arena, wider->branches, wider->count, type);
    for (size_t i = 0; type->kind == AW_UNION && i < type->count; i++)
        AW_PUSH(arena, wider->branches, wider->count, type->branches[i]);
    return wider;
}

bool aw_share_a_clock(const struct aw_type *a, const struct aw_type *b)
{
    if (!(aw_type_is_temporal(a) || aw_type_is_zoned(a)) ||
        !(aw_type_is_temporal(b) || aw_type_is_zoned(b)))
        return false;
    if (a->logical == AW_LOGICAL_DATE || b->logical == AW_LOGICAL_DATE)
        return a->logical != AW_LOGICAL_TIME && b->logical != AW_LOGICAL_TIME;
    return a->logical == b->logical || (aw_type_meets_utc(a) && aw_type_meets_utc(b));
}
