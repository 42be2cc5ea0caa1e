#include "lib/avro/json_value.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <unistr.h>

#include "lib/avro/framing.h"
#include "lib/avro/leaf.h"
#include "lib/avro/path.h"
#include "lib/avro/temporal.h"

struct encoder {
    struct aw_arena arena;
    /* struct choice -> the branch that it took. Without this, unions of records inside one
     * another would take exponential time. */
    struct aw_table choices;
    struct aw_buffer *out;
    size_t limit; /* of out->size */
    size_t depth;
    bool as_default;
    struct aw_path path;
    struct aw_error *err;
};

struct choice {
    const struct aw_type *type;
    const json_t *value;
};

static bool encode(struct encoder *encoder, const struct aw_type *type, const json_t *value);

static struct aw_bytes bytes_of(const json_t *string)
{
    return (struct aw_bytes){(const uint8_t *)json_string_value(string),
                             json_string_length(string)};
}

static bool refuse(struct encoder *encoder, const struct aw_type *type, const json_t *value)
{
    struct aw_buffer text = {0};
    if (json_is_object(value) || json_is_array(value)) {
        aw_buffer_append_text(&text, json_is_object(value) ? "{...}" : "[...]");
    } else if (json_is_real(value)) {
        aw_format_real(json_real_value(value), false, &text);
    } else {
        char *dumped = json_dumps(value, JSON_ENCODE_ANY);
        aw_buffer_append_text(&text, dumped != NULL ? dumped : "?");
        free(dumped);
    }
    aw_leaf_refuse(type, aw_buffer_bytes(&text), encoder->err);
    aw_buffer_free(&text);
    return false;
}

static bool encode_code_points(const struct aw_type *type, struct aw_bytes text,
                               struct aw_buffer *out)
{
    size_t count = u8_mbsnlen(text.data, text.size);
    if (type->kind == AW_BYTES)
        aw_write_long((int64_t)count, out);
    for (size_t at = 0; at < text.size;) {
        ucs4_t point = 0;
        at += (size_t)u8_mbtouc(&point, text.data + at, text.size - at);
        if (point > UINT8_MAX)
            return false;
        aw_buffer_append_byte(out, (uint8_t)point);
    }
    return type->kind == AW_BYTES || count == type->size;
}

static bool encode_string(struct encoder *encoder, const struct aw_type *type, struct aw_bytes text)
{
    if (type->kind == AW_STRING)
        return aw_leaf_write_bytes(type, text, encoder->out);
    if (encoder->as_default && type->kind == AW_RECORD)
        return false;
    if (encoder->as_default && aw_type_is_binary(type))
        return encode_code_points(type, text, encoder->out);
    struct aw_number number;
    if (aw_type_is_real(type) && !encoder->as_default && aw_number_parse(&number, text))
        return false; /* only NaN and the infinities are written in quotes */
    if (type->kind <= AW_LONG && !aw_type_is_temporal(type))
        return false;
    return aw_leaf_parse(type, text, encoder->out);
}

/* The JSON parser has already rounded the number to a double. */
static bool encode_real(const struct aw_type *type, double value, struct aw_buffer *out)
{
    if (type->kind == AW_DOUBLE)
        return aw_leaf_write_real(type, value, out);
    struct aw_number number;
    aw_number_from_real(&number, value, false);
    if (type->kind != AW_FLOAT)
        return number.count <= DBL_DIG && aw_leaf_write_number(type, &number, out);
    (void)aw_number_to_real(&number, true, &value);
    return isfinite(value) && aw_leaf_write_real(type, value, out);
}

static bool takes_number(const struct encoder *encoder, const struct aw_type *type)
{
    return aw_type_is_integer(type) || aw_type_is_real(type) ||
           (aw_type_is_decimal(type) && !encoder->as_default);
}

/* Not inlined, to keep its large frame out of the recursion. */
static AW_NEVER_INLINE bool encode_leaf(struct encoder *encoder, const struct aw_type *type,
                                        const json_t *value)
{
    bool fits = type->kind == AW_NULL && json_is_null(value);
    if (json_is_string(value))
        fits = encode_string(encoder, type, bytes_of(value));
    else if (json_is_boolean(value) && type->kind == AW_BOOLEAN)
        fits = aw_leaf_write_integer(type, json_is_true(value), encoder->out);
    else if (json_is_integer(value) && takes_number(encoder, type) && !aw_type_is_real(type))
        fits = aw_leaf_write_integer(type, json_integer_value(value), encoder->out);
    else if (json_is_number(value) && takes_number(encoder, type))
        fits = encode_real(type, json_number_value(value), encoder->out);
    if (fits)
        return true;
    refuse(encoder, type, value);
    if (json_is_real(value) && aw_type_is_decimal(type))
        aw_error_advise(encoder->err, "put a decimal of more than %d digits in quotes", DBL_DIG);
    else if (json_is_string(value) && type->kind != AW_NULL && type->kind <= AW_DOUBLE &&
             !aw_type_is_temporal(type) && !encoder->as_default)
        aw_error_advise(encoder->err, "a number or a boolean takes no quotes");
    return false;
}

/* Forgets a failed attempt. False if the failure is final. */
static bool take_back(struct encoder *encoder, size_t size)
{
    if (encoder->err->kind != AW_ERROR_CONVERSION)
        return false;
    encoder->out->size = size;
    encoder->path.count = 0;
    return true;
}

static bool encode_missing(struct encoder *encoder, const struct aw_field *field)
{
    size_t start = encoder->out->size;
    if (field->default_value != NULL) {
        bool was_default = encoder->as_default;
        encoder->as_default = true;
        bool encoded = encode(encoder, field->type, field->default_value);
        encoder->as_default = was_default;
        if (encoded || !take_back(encoder, start))
            return encoded;
    }
    if (encode(encoder, field->type, json_null()))
        return true;
    return take_back(encoder, start) &&
           AW_FAIL(encoder->err, AW_ERROR_CONVERSION, "it is missing, and has no %sdefault",
                   field->default_value != NULL ? "valid " : "");
}

static bool check_keys(struct encoder *encoder, const struct aw_type *record, const json_t *object)
{
    size_t known = 0;
    for (size_t i = 0; i < record->count; i++)
        known += json_object_get(object, record->fields[i].name) != NULL;
    if (known == json_object_size(object))
        return true;
    json_t *unknown = json_copy((json_t *)object);
    for (size_t i = 0; i < record->count; i++)
        json_object_del(unknown, record->fields[i].name);
    const char *key = json_object_iter_key(json_object_iter(unknown));
    aw_path_prepend(&encoder->path, aw_arena_copy_text(&encoder->arena, key));
    json_decref(unknown);
    return AW_FAIL(encoder->err, AW_ERROR_CONVERSION, "the record `%s` has no such field",
                   record->name);
}

static bool encode_record(struct encoder *encoder, const struct aw_type *type, const json_t *object)
{
    if (!encoder->as_default && !check_keys(encoder, type, object))
        return false;
    for (size_t i = 0; i < type->count; i++) {
        const struct aw_field *field = &type->fields[i];
        const json_t *value = json_object_get(object, field->name);
        if (!(value != NULL ? encode(encoder, field->type, value)
                            : encode_missing(encoder, field))) {
            aw_path_prepend(&encoder->path, field->name);
            return false;
        }
    }
    return true;
}

static bool encode_items(struct encoder *encoder, const struct aw_type *type, const json_t *value)
{
    size_t count = json_array_size(value) + json_object_size(value);
    if (count > 0)
        aw_write_long((int64_t)count, encoder->out);
    for (size_t i = 0; i < json_array_size(value); i++) {
        if (!encode(encoder, type->element, json_array_get(value, i)))
            return false;
    }
    json_t *object = (json_t *)value;
    for (void *at = json_object_iter(object); at != NULL; at = json_object_iter_next(object, at)) {
        struct aw_bytes key = {(const uint8_t *)json_object_iter_key(at),
                               json_object_iter_key_len(at)};
        aw_write_bytes(key, encoder->out);
        if (!encode(encoder, type->element, json_object_iter_value(at)))
            return false;
    }
    aw_write_long(0, encoder->out);
    return true;
}

/* Debezium's decimal is written as a number, or as the record that it is. */
static bool is_written_as_leaf(const struct aw_type *type, const json_t *value)
{
    return aw_type_is_leaf(type) || (aw_type_is_scalar(type) && !json_is_object(value));
}

static bool has_shape(const struct aw_type *type, const json_t *value)
{
    if (is_written_as_leaf(type, value))
        return !json_is_array(value) && !json_is_object(value) &&
               (type->kind == AW_NULL) == json_is_null(value);
    return type->kind == AW_ARRAY ? json_is_array(value) : json_is_object(value);
}

/* Whether a branch would print a number back as it was written: 5 is a long before it is a double,
 * and 5.0 is a double before it is a long or a float that rounds it. */
static AW_NEVER_INLINE bool is_natural(const struct aw_type *type, const json_t *value)
{
    if (json_is_integer(value))
        return aw_type_is_integer(type) && !aw_type_is_temporal(type);
    if (!json_is_real(value) || type->kind == AW_DOUBLE)
        return true;
    struct aw_number number;
    double rounded = 0;
    aw_number_from_real(&number, json_real_value(value), false);
    return type->kind == AW_FLOAT && aw_number_to_real(&number, true, &rounded);
}

static bool encode_branch(struct encoder *encoder, const struct aw_type *type, size_t index,
                          const json_t *value)
{
    aw_write_long((int64_t)index, encoder->out);
    return encode(encoder, type->branches[index], value);
}

/* Sets `taken` to the branch that holds the value, and leaves it if none does. */
static bool try_branches(struct encoder *encoder, const struct aw_type *type, const json_t *value,
                         size_t *taken)
{
    size_t start = encoder->out->size;
    for (size_t turn = 0; turn < 2 * type->count; turn++) {
        bool is_first_round = turn < type->count;
        size_t index = is_first_round ? turn : turn - type->count;
        const struct aw_type *branch = type->branches[index];
        if (!has_shape(branch, value) ||
            (encoder->as_default || is_natural(branch, value)) != is_first_round)
            continue;
        if (encode_branch(encoder, type, index, value)) {
            *taken = index;
            return true;
        }
        if (!take_back(encoder, start))
            return false;
    }
    return refuse(encoder, type, value);
}

static bool encode_union(struct encoder *encoder, const struct aw_type *type, const json_t *value)
{
    size_t candidates = 0;
    size_t candidate = 0;
    for (size_t i = 0; i < type->count; i++) {
        if (has_shape(type->branches[i], value)) {
            candidates++;
            candidate = i;
        }
    }
    /* With no choice to make, the branch's own error is the most precise. */
    if (candidates == 1)
        return encode_branch(encoder, type, candidate, value);
    struct choice choice = {type, value};
    size_t *taken = aw_table_get(&encoder->choices, AW_BYTES_OF(choice));
    if (taken != NULL)
        return *taken < type->count ? encode_branch(encoder, type, *taken, value)
                                    : refuse(encoder, type, value);
    taken = aw_arena_allocate(&encoder->arena, 1, sizeof *taken);
    *taken = type->count;
    aw_table_put(&encoder->choices, &encoder->arena, AW_BYTES_OF(choice), taken);
    return try_branches(encoder, type, value, taken);
}

/* Avro's own JSON, which the console consumer prints, puts a value under its branch's name. */
static bool advise_if_wrapped(struct encoder *encoder, const struct aw_type *type,
                              const json_t *value)
{
    for (size_t i = 0; json_object_size(value) == 1 && i < type->count; i++) {
        const char *name = aw_type_branch_name(type->branches[i]);
        if (json_object_get(value, name) != NULL && !encoder->as_default)
            aw_error_advise(encoder->err,
                            "write a union's value as it is, not inside {\"%s\": ...}", name);
    }
    return false;
}

static bool encode_container(struct encoder *encoder, const struct aw_type *type,
                             const json_t *value)
{
    if (!has_shape(type, value))
        return refuse(encoder, type, value);
    if (encoder->depth == AW_RECORD_MAX_DEPTH)
        return aw_refuse_depth(encoder->err);
    encoder->depth++;
    bool encoded = type->kind == AW_RECORD ? encode_record(encoder, type, value)
                                           : encode_items(encoder, type, value);
    encoder->depth--;
    return encoded;
}

static bool encode(struct encoder *encoder, const struct aw_type *type, const json_t *value)
{
    bool encoded = false;
    if (type->kind == AW_UNION)
        encoded = encode_union(encoder, type, value) || advise_if_wrapped(encoder, type, value);
    else if (is_written_as_leaf(type, value))
        encoded = encode_leaf(encoder, type, value);
    else
        encoded = encode_container(encoder, type, value);
    return encoded &&
           (encoder->out->size <= encoder->limit || aw_refuse_size("record", encoder->err));
}

static bool encode_whole(const struct aw_type *type, const json_t *value, bool as_default,
                         struct aw_buffer *out, struct aw_error *err)
{
    size_t start = out->size;
    struct encoder encoder = {
        .out = out, .limit = start + AW_RECORD_MAX_BYTES, .as_default = as_default, .err = err};
    bool encoded = encode(&encoder, type, value);
    if (!encoded) {
        aw_path_blame(&encoder.path, err);
        out->size = start;
    }
    aw_arena_free(&encoder.arena);
    return encoded;
}

bool aw_json_encode(const struct aw_type *type, const json_t *value, struct aw_buffer *out,
                    struct aw_error *err)
{
    size_t start = out->size;
    if (!encode_whole(type, value, false, out, err))
        return false;
    if (type->kind == AW_BYTES)
        aw_frame_drop_length(start, out);
    return true;
}

bool aw_default_encode(const struct aw_type *type, const json_t *value, struct aw_buffer *out,
                       struct aw_error *err)
{
    return encode_whole(type, value, true, out, err);
}
