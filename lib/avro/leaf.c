#include "lib/avro/leaf.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

static bool read_decimal_record(struct aw_cursor *in, struct aw_stored_decimal *decimal)
{
    struct aw_cursor ahead = *in;
    int64_t scale = 0;
    if (!aw_read_int(&ahead, &scale) || !aw_read_bytes(&ahead, &decimal->unscaled))
        return false;
    decimal->scale = (int)scale;
    *in = ahead;
    return true;
}

static bool read_whole_record(struct aw_cursor *in, struct aw_bytes *encoding)
{
    const uint8_t *start = in->at;
    struct aw_stored_decimal decimal;
    bool found = read_decimal_record(in, &decimal);
    *encoding = aw_cursor_since(in, start);
    return found;
}

static bool read_leaf(const struct aw_type *type, struct aw_cursor *in, union aw_leaf *leaf)
{
    bool truth = false;
    float single = 0;
    size_t index = 0;
    bool found = true;
    switch (type->kind) {
    case AW_BOOLEAN:
        found = aw_read_boolean(in, &truth);
        leaf->integer = truth;
        return found;
    case AW_INT:
        return aw_read_int(in, &leaf->integer);
    case AW_LONG:
        return aw_read_long(in, &leaf->integer);
    case AW_FLOAT:
        found = aw_read_float(in, &single);
        leaf->real = single;
        return found;
    case AW_DOUBLE:
        return aw_read_double(in, &leaf->real);
    case AW_BYTES:
    case AW_STRING:
        return aw_read_bytes(in, &leaf->bytes);
    case AW_FIXED:
        return aw_cursor_take(in, type->size, &leaf->bytes);
    case AW_ENUM:
        found = aw_read_below(in, type->count, &index);
        leaf->integer = (int64_t)index;
        return found;
    case AW_RECORD:
        return read_whole_record(in, &leaf->bytes);
    default:
        return true;
    }
}

bool aw_leaf_read(const struct aw_type *type, struct aw_cursor *in, union aw_leaf *leaf,
                  struct aw_error *err)
{
    return AW_LIKELY(read_leaf(type, in, leaf)) || aw_leaf_explain(type, *in, err);
}

bool aw_leaf_explain(const struct aw_type *type, struct aw_cursor in, struct aw_error *err)
{
    const char *kind = aw_kind_name(type->kind);
    bool is_index = type->kind == AW_ENUM || type->kind == AW_UNION;
    bool is_length = type->kind == AW_BYTES || type->kind == AW_STRING;
    bool is_varint = is_index || is_length || aw_type_is_integer(type);
    int64_t number = 0;
    if (type->kind == AW_BOOLEAN && aw_cursor_left(&in) > 0)
        return AW_FAIL(err, AW_ERROR_MALFORMED, "the boolean is %d, not 0 or 1", *in.at);
    if (type->element != NULL && aw_read_long(&in, &number))
        return AW_FAIL(err, AW_ERROR_MALFORMED, "a block of this %s does not fit the record", kind);
    if (!is_varint || (aw_peek_varint(in.at, aw_cursor_left(&in)).size == 0 &&
                       aw_cursor_left(&in) < AW_LONG_MAX_BYTES))
        return AW_FAIL(err, AW_ERROR_MALFORMED, "the record ends before this %s does", kind);
    if (!aw_read_int(&in, &number))
        return AW_FAIL(err, AW_ERROR_MALFORMED, "the %s starts with a number of more than %d bits",
                       kind, type->kind == AW_LONG ? 64 : 32);
    if (is_index)
        return AW_FAIL(err, AW_ERROR_MALFORMED,
                       "the index %" PRId64 " is out of range for this %s of %zu", number, kind,
                       type->count);
    return AW_FAIL(err, AW_ERROR_MALFORMED,
                   "the length of this %s is %" PRId64 ", but the record has %zu bytes left", kind,
                   number, aw_cursor_left(&in));
}

bool aw_leaf_stored_decimal(const struct aw_type *type, struct aw_bytes bytes,
                            struct aw_stored_decimal *decimal, struct aw_error *err)
{
    *decimal = (struct aw_stored_decimal){bytes, type->scale};
    if (AW_LIKELY(type->logical == AW_LOGICAL_DECIMAL))
        return true;
    struct aw_cursor in = aw_cursor_over(bytes);
    int64_t scale = 0;
    bool found = false;
    if (type->kind == AW_RECORD) {
        found = read_decimal_record(&in, decimal);
    } else {
        found = aw_read_bytes(&in, &decimal->unscaled) && aw_read_int(&in, &scale);
        decimal->scale = (int)scale;
    }
    return (found && aw_cursor_left(&in) == 0) ||
           AW_FAIL(err, AW_ERROR_MALFORMED, "the big-decimal does not hold digits and a scale");
}

bool aw_leaf_decimal(const struct aw_type *type, struct aw_bytes bytes, struct aw_number *number,
                     struct aw_error *err)
{
    struct aw_stored_decimal decimal;
    if (!aw_leaf_stored_decimal(type, bytes, &decimal, err))
        return false;
    return (decimal.scale >= -AW_DECIMAL_MAX_DIGITS &&
            aw_number_from_unscaled(number, decimal.unscaled, decimal.scale) &&
            number->count + number->exponent <= AW_DECIMAL_MAX_DIGITS) ||
           AW_FAIL(err, AW_ERROR_TOO_LARGE, "the decimal has more than %d digits",
                   AW_DECIMAL_MAX_DIGITS);
}

bool aw_leaf_write_integer(const struct aw_type *type, int64_t value, struct aw_buffer *out)
{
    if (aw_type_is_real(type)) {
        double real = (double)value;
        return real < 0x1p63 && (int64_t)real == value && aw_leaf_write_real(type, real, out);
    }
    if (aw_type_is_decimal(type)) {
        struct aw_number number;
        aw_number_from_integer(&number, value);
        return aw_leaf_write_number(type, &number, out);
    }
    if (type->kind == AW_BOOLEAN) {
        aw_buffer_append_byte(out, value == 1);
        return value == 0 || value == 1;
    }
    aw_write_long(value, out);
    return type->kind == AW_LONG || (type->kind == AW_INT && value == (int32_t)value);
}

bool aw_leaf_write_real(const struct aw_type *type, double value, struct aw_buffer *out)
{
    if (type->kind == AW_DOUBLE) {
        aw_write_double(value, out);
        return true;
    }
    if (isfinite(value) && (fabs(value) > FLT_MAX || (float)value != value))
        return false;
    aw_write_float((float)value, out);
    return true;
}

bool aw_leaf_write_bytes(const struct aw_type *type, struct aw_bytes value, struct aw_buffer *out)
{
    if (type->kind != AW_FIXED)
        aw_write_long((int64_t)value.size, out);
    aw_buffer_append(out, value.data, value.size);
    return type->kind != AW_FIXED || value.size == type->size;
}

bool aw_leaf_write_scaled(const struct aw_type *type, const struct aw_number *value, int scale,
                          struct aw_buffer *out)
{
    bool is_record = type->kind == AW_RECORD;
    size_t whole = is_record ? 0 : aw_begin_bytes(out);
    if (is_record)
        aw_write_long(scale, out);
    size_t unscaled = aw_begin_bytes(out);
    bool fits = aw_number_to_unscaled(value, AW_DECIMAL_MAX_DIGITS, scale, 0, out);
    aw_end_bytes(unscaled, out);
    if (!is_record) {
        aw_write_long(scale, out);
        aw_end_bytes(whole, out);
    }
    return fits;
}

bool aw_leaf_write_number(const struct aw_type *type, const struct aw_number *value,
                          struct aw_buffer *out)
{
    if (aw_type_is_real(type)) {
        double real = 0;
        return aw_number_to_real(value, type->kind == AW_FLOAT, &real) &&
               aw_leaf_write_real(type, real, out);
    }
    if (aw_type_is_variable_decimal(type))
        return aw_leaf_write_scaled(type, value, value->exponent < 0 ? -value->exponent : 0, out);
    if (type->logical != AW_LOGICAL_DECIMAL) {
        int64_t integer = 0;
        return aw_number_to_integer(value, &integer) && aw_leaf_write_integer(type, integer, out);
    }
    if (type->kind == AW_FIXED)
        return aw_number_to_unscaled(value, type->precision, type->scale, type->size, out);
    size_t start = aw_begin_bytes(out);
    bool fits = aw_number_to_unscaled(value, type->precision, type->scale, 0, out);
    aw_end_bytes(start, out);
    return fits;
}
