#include "lib/avro/convert.h"

#include <math.h>
#include <stdio.h>
#include <uuid/uuid.h>

#include "lib/avro/temporal.h"

static const struct aw_type fixed_uuid = {
    .kind = AW_FIXED, .logical = AW_LOGICAL_UUID, .size = sizeof(uuid_t)};

static bool is_number(const struct aw_type *type)
{
    return type->kind == AW_BOOLEAN || aw_type_is_integer(type) || aw_type_is_real(type) ||
           aw_type_is_decimal(type);
}

static bool has_meaning(const struct aw_type *type)
{
    return type->logical != AW_LOGICAL_NONE && type->logical != AW_LOGICAL_OTHER;
}

/* Whether two dates or times count from the same start, if in different units. */
static bool count_alike(const struct aw_type *from, const struct aw_type *to)
{
    return from->logical == to->logical || (aw_type_meets_utc(from) && aw_type_meets_utc(to));
}

static bool keeps_bytes(const struct aw_type *from, const struct aw_type *to)
{
    bool same_encoding = (from->kind == to->kind && from->size == to->size) ||
                         (from->kind == AW_INT && to->kind == AW_LONG);
    if (!same_encoding || from->kind == AW_ENUM)
        return false;
    if (!has_meaning(to))
        return true;
    if (count_alike(from, to))
        return from->scale == to->scale && from->precision <= to->precision;
    /* Any number is some date or timestamp, but not a time of day. */
    return !has_meaning(from) && aw_type_is_temporal(to) && to->logical != AW_LOGICAL_TIME;
}

static bool share_a_clock(const struct aw_type *from, const struct aw_type *to)
{
    if (from->logical == AW_LOGICAL_DATE || to->logical == AW_LOGICAL_DATE)
        return from->logical != AW_LOGICAL_TIME && to->logical != AW_LOGICAL_TIME;
    return count_alike(from, to);
}

static bool share_bytes(const struct aw_type *from, const struct aw_type *to)
{
    if ((has_meaning(from) && has_meaning(to) && from->logical != to->logical) ||
        to->logical == AW_LOGICAL_BIG_DECIMAL)
        return false;
    from = from->logical == AW_LOGICAL_UUID ? &fixed_uuid : from;
    to = to->logical == AW_LOGICAL_UUID ? &fixed_uuid : to;
    return aw_type_is_binary(from) && aw_type_is_binary(to) &&
           (from->kind == AW_BYTES || to->kind == AW_BYTES || from->size == to->size ||
            to->logical == AW_LOGICAL_DECIMAL);
}

enum aw_conversion aw_conversion_between(const struct aw_type *from, const struct aw_type *to)
{
    if (!aw_type_is_scalar(from) || !aw_type_is_scalar(to))
        return AW_CONVERSION_NONE;
    if (keeps_bytes(from, to))
        return AW_CONVERSION_COPY;
    if (aw_type_is_text(to))
        return AW_CONVERSION_FORMAT;
    if (aw_type_is_zoned(from) && aw_type_is_temporal(to))
        return to->logical == AW_LOGICAL_TIME ? AW_CONVERSION_NONE : AW_CONVERSION_ZONED;
    if (aw_type_is_text(from))
        return to->kind == AW_NULL ? AW_CONVERSION_NONE : AW_CONVERSION_PARSE;
    if (from->kind == AW_ENUM && to->kind == AW_ENUM)
        return AW_CONVERSION_SYMBOL;
    if (aw_type_is_temporal(from) && aw_type_is_temporal(to))
        return share_a_clock(from, to) ? AW_CONVERSION_UNIT : AW_CONVERSION_NONE;
    if ((from->kind == AW_BOOLEAN && aw_type_is_temporal(to)) ||
        (to->kind == AW_BOOLEAN && aw_type_is_temporal(from)))
        return AW_CONVERSION_NONE;
    if (is_number(from) && is_number(to))
        return AW_CONVERSION_NUMBER;
    return share_bytes(from, to) ? AW_CONVERSION_BINARY : AW_CONVERSION_NONE;
}

static bool refuse_types(const struct aw_type *from, const struct aw_type *to, struct aw_error *err)
{
    if (from->kind == AW_NULL)
        return AW_FAIL(err, AW_ERROR_CONVERSION,
                       "it is null, which the published type cannot hold");
    struct aw_buffer text = {0};
    aw_type_describe(from, &text);
    aw_buffer_append_text(&text, " converts to ");
    aw_type_describe(to, &text);
    aw_error_set(err, AW_ERROR_CONVERSION, "no value of type %s", aw_buffer_text(&text));
    aw_error_advise(err, "cast it to another type; any type converts to string");
    aw_buffer_free(&text);
    return false;
}

/* A whole number is taken at its true value. A fraction is taken as it is written, since the true
 * value of 0.1 fits no decimal that anyone would declare. */
static bool convert_real(const struct aw_type *from, const struct aw_type *to, double value,
                         struct aw_buffer *out)
{
    if (aw_type_is_real(to))
        return aw_leaf_write_real(to, value, out);
    if (!isfinite(value))
        return false;
    struct aw_number number;
    if (value != trunc(value)) {
        aw_number_from_real(&number, value, from->kind == AW_FLOAT);
        return aw_leaf_write_number(to, &number, out);
    }
    if (fabs(value) < 0x1p63)
        return aw_leaf_write_integer(to, (int64_t)value, out);
    char text[AW_DECIMAL_MAX_DIGITS];
    (void)snprintf(text, sizeof text, "%.0f", value);
    return aw_number_parse(&number, aw_bytes_of_text(text)) &&
           aw_leaf_write_number(to, &number, out);
}

static bool convert_unscaled(struct aw_bytes unscaled, int scale, const struct aw_type *to,
                             struct aw_buffer *out)
{
    struct aw_number number;
    return aw_number_from_unscaled(&number, unscaled, scale) &&
           aw_leaf_write_number(to, &number, out);
}

static bool convert_decimal(const struct aw_type *from, const struct aw_type *to,
                            struct aw_bytes bytes, struct aw_buffer *out, struct aw_error *err)
{
    struct aw_number number;
    struct aw_stored_decimal stored;
    if (!aw_leaf_decimal(from, bytes, &number, err))
        return false;
    if (!aw_type_is_variable_decimal(to))
        return aw_leaf_write_number(to, &number, out);
    return aw_leaf_stored_decimal(from, bytes, &stored, err) &&
           aw_leaf_write_scaled(to, &number, stored.scale, out);
}

static bool convert_zoned(struct aw_bytes text, const struct aw_type *to, struct aw_buffer *out)
{
    __int128_t nanos = 0;
    int64_t units = 0;
    return aw_zoned_nanos(text, &nanos) && aw_temporal_from_nanos(to, nanos, &units) &&
           aw_leaf_write_integer(to, units, out);
}

static bool convert_binary(const struct aw_type *from, const struct aw_type *to,
                           struct aw_bytes bytes, struct aw_buffer *out, struct aw_error *err)
{
    if (to->logical == AW_LOGICAL_DECIMAL)
        return convert_unscaled(bytes, to->scale, to, out);
    if (from->kind == AW_STRING) {
        if (to->kind == AW_BYTES)
            aw_write_long((int64_t)fixed_uuid.size, out);
        return aw_leaf_parse(&fixed_uuid, bytes, out);
    }
    if (to->kind != AW_STRING)
        return aw_leaf_write_bytes(to, bytes, out);
    aw_write_long(UUID_STR_LEN - 1, out);
    return bytes.size == fixed_uuid.size &&
           aw_leaf_format(&fixed_uuid, (union aw_leaf){.bytes = bytes}, out, err);
}

static bool write_converted(enum aw_conversion conversion, const struct aw_type *from,
                            const struct aw_type *to, union aw_leaf leaf, struct aw_buffer *out,
                            struct aw_error *err)
{
    if (conversion == AW_CONVERSION_PARSE)
        return aw_leaf_parse(to, leaf.bytes, out);
    if (conversion == AW_CONVERSION_ZONED)
        return convert_zoned(leaf.bytes, to, out);
    if (conversion == AW_CONVERSION_SYMBOL)
        return aw_leaf_parse(to, aw_bytes_of_text(from->symbols[leaf.integer]), out);
    if (conversion == AW_CONVERSION_BINARY)
        return convert_binary(from, to, leaf.bytes, out, err);
    if (aw_type_is_real(from))
        return convert_real(from, to, leaf.real, out);
    if (aw_type_is_decimal(from))
        return convert_decimal(from, to, leaf.bytes, out, err);
    if (conversion == AW_CONVERSION_UNIT && !aw_temporal_rescale(from, to, &leaf.integer))
        return false;
    return aw_leaf_write_integer(to, leaf.integer, out);
}

static bool to_units(const struct aw_type *from, const struct aw_type *to, union aw_leaf leaf,
                     int64_t *units)
{
    __int128_t nanos = 0;
    if (aw_type_is_zoned(from))
        return aw_zoned_nanos(leaf.bytes, &nanos) && aw_temporal_from_nanos(to, nanos, units);
    if (from->kind == AW_STRING)
        return aw_temporal_parse(to, leaf.bytes, units);
    *units = leaf.integer;
    return !aw_type_is_temporal(from) || aw_temporal_rescale(from, to, units);
}

static bool format_for_match(const struct aw_type *from, const struct aw_type *to,
                             union aw_leaf leaf, struct aw_buffer *out, struct aw_error *err)
{
    int64_t units = 0;
    if (!to_units(from, to, leaf, &units))
        return aw_leaf_format(from, leaf, out, err);
    if (aw_type_is_only_labelled(to))
        aw_format_integer(units, out);
    else
        aw_temporal_format(to, units, out);
    return true;
}

/* A time that a writer stored is taken as it is, but none is made outside the day, unless it
 * is Debezium's, which has 24:00. */
static bool is_within_day(const struct aw_type *time, const struct aw_buffer *out, size_t start)
{
    struct aw_cursor written = {out->data + start, out->data + out->size};
    int64_t value = 0;
    return aw_read_long(&written, &value) && value >= 0 && value < aw_temporal_day(time);
}

static bool refuse(const struct aw_type *from, const struct aw_type *to, union aw_leaf leaf,
                   struct aw_error *err)
{
    struct aw_buffer text = {0};
    (void)aw_buffer_text(&text);
    if (aw_leaf_format(from, leaf, &text, err))
        aw_leaf_refuse(to, aw_buffer_bytes(&text), err);
    aw_buffer_free(&text);
    return false;
}

bool aw_convert(enum aw_conversion conversion, const struct aw_type *from, const struct aw_type *to,
                struct aw_cursor *in, struct aw_buffer *out, struct aw_error *err)
{
    union aw_leaf leaf = {0};
    if (conversion == AW_CONVERSION_NONE)
        return refuse_types(from, to, err);
    if (!aw_leaf_read(from, in, &leaf, err))
        return false;
    if (conversion == AW_CONVERSION_FORMAT || conversion == AW_CONVERSION_MATCH) {
        size_t text = aw_begin_bytes(out);
        bool formatted = conversion == AW_CONVERSION_FORMAT
                             ? aw_leaf_format(from, leaf, out, err)
                             : format_for_match(from, to, leaf, out, err);
        aw_end_bytes(text, out);
        return formatted;
    }
    size_t start = out->size;
    bool makes_a_time = to->logical == AW_LOGICAL_TIME && !aw_type_is_only_labelled(to) &&
                        conversion != AW_CONVERSION_UNIT;
    if (write_converted(conversion, from, to, leaf, out, err) &&
        (!makes_a_time || is_within_day(to, out, start)))
        return true;
    return refuse(from, to, leaf, err);
}
