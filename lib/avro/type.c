/* The names of kinds and logical types. */
#include "lib/avro/type.h"

#include <limits.h>
#include <stdlib.h>

#include "lib/avro/label.h"
#include "lib/avro/number.h"

enum {
    UUID_SIZE = 16
};

static const struct known_logical {
    const char *name;
    enum aw_logical logical;
    enum aw_kind kind;
    int decimals;
} known_logicals[] = {
    {"big-decimal", AW_LOGICAL_BIG_DECIMAL, AW_BYTES, 0},
    {"uuid", AW_LOGICAL_UUID, AW_STRING, 0},
    {"uuid", AW_LOGICAL_UUID, AW_FIXED, 0},
    {"date", AW_LOGICAL_DATE, AW_INT, 0},
    {"time-millis", AW_LOGICAL_TIME, AW_INT, 3},
    {"time-micros", AW_LOGICAL_TIME, AW_LONG, 6},
    {"timestamp-millis", AW_LOGICAL_TIMESTAMP, AW_LONG, 3},
    {"timestamp-micros", AW_LOGICAL_TIMESTAMP, AW_LONG, 6},
    {"timestamp-nanos", AW_LOGICAL_TIMESTAMP, AW_LONG, 9},
    {"local-timestamp-millis", AW_LOGICAL_LOCAL_TIMESTAMP, AW_LONG, 3},
    {"local-timestamp-micros", AW_LOGICAL_LOCAL_TIMESTAMP, AW_LONG, 6},
    {"local-timestamp-nanos", AW_LOGICAL_LOCAL_TIMESTAMP, AW_LONG, 9},
};

const char *aw_kind_name(enum aw_kind kind)
{
    static const char *const names[] = {
        [AW_NULL] = "null",   [AW_BOOLEAN] = "boolean", [AW_INT] = "int",
        [AW_LONG] = "long",   [AW_FLOAT] = "float",     [AW_DOUBLE] = "double",
        [AW_BYTES] = "bytes", [AW_STRING] = "string",   [AW_FIXED] = "fixed",
        [AW_ENUM] = "enum",   [AW_RECORD] = "record",   [AW_ARRAY] = "array",
        [AW_MAP] = "map",     [AW_UNION] = "union",
    };
    return names[kind];
}

const struct aw_type *aw_type_primitive(enum aw_kind kind)
{
    static const struct aw_type primitives[] = {
        {.kind = AW_NULL},  {.kind = AW_BOOLEAN}, {.kind = AW_INT},   {.kind = AW_LONG},
        {.kind = AW_FLOAT}, {.kind = AW_DOUBLE},  {.kind = AW_BYTES}, {.kind = AW_STRING},
    };
    return &primitives[kind];
}

const struct aw_type *aw_type_primitive_named(const char *name)
{
    for (enum aw_kind kind = AW_NULL; kind <= AW_STRING; kind++) {
        if (strcmp(name, aw_kind_name(kind)) == 0)
            return aw_type_primitive(kind);
    }
    return NULL;
}

const char *aw_type_logical_name(const struct aw_type *type)
{
    if (type->logical == AW_LOGICAL_NONE || aw_type_is_only_labelled(type))
        return NULL;
    if (type->logical == AW_LOGICAL_DECIMAL)
        return "decimal";
    for (size_t i = 0; i < AW_COUNT_OF(known_logicals); i++) {
        if (known_logicals[i].logical == type->logical && known_logicals[i].decimals == type->scale)
            return known_logicals[i].name;
    }
    return type->logical_name;
}

const char *aw_type_connect_name(const struct aw_type *type)
{
    if (type->kind > AW_STRING)
        return NULL;
    return json_string_value(json_object_get(type->properties, "connect.name"));
}

const char *aw_simple_name(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot != NULL ? dot + 1 : name;
}

const char *aw_namespace_of(struct aw_arena *arena, const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot != NULL ? aw_arena_copy_span(arena, name, (size_t)(dot - name)) : "";
}

const char *aw_type_branch_name(const struct aw_type *type)
{
    return type->name != NULL ? type->name : aw_kind_name(type->kind);
}

int aw_count_of(const json_t *json)
{
    double value = json_is_number(json) ? json_number_value(json) : -1;
    struct aw_number number;
    int64_t quoted = 0;
    if (json_is_string(json) &&
        aw_number_parse(&number, aw_bytes_of_text(json_string_value(json))) &&
        aw_number_to_integer(&number, &quoted))
        value = (double)quoted;
    return value >= 0 && value <= INT_MAX && value == (int)value ? (int)value : -1;
}

static bool is_valid_decimal(const struct aw_type *type)
{
    const double digits_per_bit = 0.30102999566398120;
    if (type->precision < 1 || type->scale < 0 || type->scale > type->precision)
        return false;
    if (type->kind == AW_FIXED)
        return type->precision <= ((double)type->size * 8 - 1) * digits_per_bit;
    return type->kind == AW_BYTES;
}

void aw_type_resolve_logical(struct aw_type *type)
{
    if (strcmp(type->logical_name, "decimal") == 0 && is_valid_decimal(type)) {
        type->logical = AW_LOGICAL_DECIMAL;
        return;
    }
    type->logical = AW_LOGICAL_OTHER;
    type->precision = 0;
    type->scale = 0;
    for (size_t i = 0; i < AW_COUNT_OF(known_logicals); i++) {
        const struct known_logical *known = &known_logicals[i];
        if (known->kind == type->kind && strcmp(known->name, type->logical_name) == 0 &&
            (type->kind != AW_FIXED || type->size == UUID_SIZE)) {
            type->logical = known->logical;
            type->scale = known->decimals;
        }
    }
}

static const char *skip_spaces(const char *text)
{
    return text + strspn(text, " ");
}

static const char *read_parameter(const char *text, int *value)
{
    char *end = NULL;
    long number = strtol(text, &end, 10);
    *value = end == text || number < 0 || number > AW_DECIMAL_MAX_DIGITS ? -1 : (int)number;
    return skip_spaces(end);
}

/* Reads `(10,2)` or `(10)`. */
static bool read_decimal_parameters(const char *text, struct aw_type *type)
{
    text = skip_spaces(text);
    if (*text != '(')
        return false;
    text = read_parameter(text + 1, &type->precision);
    if (*text != ')')
        text = read_parameter(*text == ',' ? text + 1 : text, &type->scale);
    return strcmp(text, ")") == 0 && is_valid_decimal(type);
}

static void refuse_spelling(const char *text, struct aw_error *err)
{
    struct aw_buffer choices = {0};
    for (enum aw_kind kind = AW_BOOLEAN; kind <= AW_STRING; kind++)
        aw_buffer_printf(&choices, "%s, ", aw_kind_name(kind));
    for (size_t i = 0; i < AW_COUNT_OF(known_logicals); i++) {
        if (known_logicals[i].kind != AW_FIXED)
            aw_buffer_printf(&choices, "%s, ", known_logicals[i].name);
    }
    aw_error_set(err, AW_ERROR_USAGE, "`%s` is not a primitive or logical type", text);
    aw_error_advise(err, "use %sor \"decimal(PRECISION,SCALE)\" with SCALE <= PRECISION <= %d",
                    aw_buffer_text(&choices), AW_DECIMAL_MAX_DIGITS);
    aw_buffer_free(&choices);
}

const struct aw_type *aw_type_from_spelling(struct aw_arena *arena, const char *text,
                                            struct aw_error *err)
{
    const struct aw_type *primitive = aw_type_primitive_named(text);
    if (primitive != NULL && primitive->kind != AW_NULL)
        return primitive;
    struct aw_type *type = aw_arena_allocate(arena, 1, sizeof *type);
    for (size_t i = 0; i < AW_COUNT_OF(known_logicals); i++) {
        if (strcmp(text, known_logicals[i].name) == 0) {
            type->kind = known_logicals[i].kind;
            type->logical_name = known_logicals[i].name;
            aw_type_resolve_logical(type);
            return type;
        }
    }
    *type = (struct aw_type){
        .kind = AW_BYTES, .logical = AW_LOGICAL_DECIMAL, .logical_name = "decimal"};
    size_t length = strlen(type->logical_name);
    if (strncmp(text, type->logical_name, length) == 0 &&
        read_decimal_parameters(text + length, type))
        return type;
    refuse_spelling(text, err);
    return NULL;
}
