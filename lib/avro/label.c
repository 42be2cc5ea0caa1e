#include "lib/avro/label.h"

#include "lib/avro/type.h"

#define CONNECT "org.apache.kafka.connect.data."
#define DEBEZIUM "io.debezium."
#define LIKE_UTC ", which also casts to and compares with UTC timestamps"

enum {
    CONNECT_DEFAULT_PRECISION = 64, /* what its converter states where the source did not */
};

const struct aw_label aw_labels[] = {
    {CONNECT "Date", AW_INT, AW_LOGICAL_DATE, 0, "date"},
    {CONNECT "Time", AW_INT, AW_LOGICAL_TIME, 3, "time-millis"},
    {CONNECT "Timestamp", AW_LONG, AW_LOGICAL_TIMESTAMP, 3, "timestamp-millis"},
    {CONNECT "Decimal", AW_BYTES, AW_LOGICAL_DECIMAL, 0, "decimal, by its `connect.parameters`"},
    {DEBEZIUM "time.Date", AW_INT, AW_LOGICAL_DATE, 0, "date"},
    {DEBEZIUM "time.Time", AW_INT, AW_LOGICAL_TIME, 3, "time-millis"},
    {DEBEZIUM "time.MicroTime", AW_LONG, AW_LOGICAL_TIME, 6, "time-micros"},
    {DEBEZIUM "time.NanoTime", AW_LONG, AW_LOGICAL_TIME, 9, "A time in nanoseconds"},
    {DEBEZIUM "time.Timestamp", AW_LONG, AW_LOGICAL_LOCAL_TIMESTAMP, 3,
     "local-timestamp-millis" LIKE_UTC},
    {DEBEZIUM "time.MicroTimestamp", AW_LONG, AW_LOGICAL_LOCAL_TIMESTAMP, 6,
     "local-timestamp-micros" LIKE_UTC},
    {DEBEZIUM "time.NanoTimestamp", AW_LONG, AW_LOGICAL_LOCAL_TIMESTAMP, 9,
     "local-timestamp-nanos" LIKE_UTC},
    {DEBEZIUM "time.ZonedTimestamp", AW_STRING, AW_LOGICAL_NONE, 0,
     "A string, which casts to and compares with timestamps"},
    {DEBEZIUM "data.VariableScaleDecimal", AW_RECORD, AW_LOGICAL_NONE, 0,
     "big-decimal: a decimal whose scale is in each value"},
};

const size_t aw_label_count = AW_COUNT_OF(aw_labels);

static const struct aw_label *find_label(const struct aw_type *type)
{
    const char *name = json_string_value(json_object_get(type->properties, "connect.name"));
    name = name != NULL ? name : type->name;
    for (size_t i = 0; name != NULL && i < aw_label_count; i++) {
        if (aw_labels[i].kind == type->kind && strcmp(aw_labels[i].name, name) == 0)
            return &aw_labels[i];
    }
    return NULL;
}

static bool take_decimal_parameters(struct aw_type *type)
{
    const json_t *parameters = json_object_get(type->properties, "connect.parameters");
    const json_t *stated = json_object_get(parameters, "connect.decimal.precision");
    int scale = aw_count_of(json_object_get(parameters, "scale"));
    int precision = scale > CONNECT_DEFAULT_PRECISION ? scale : CONNECT_DEFAULT_PRECISION;
    precision = stated != NULL ? aw_count_of(stated) : precision;
    if (scale < 0 || precision < 1 || scale > precision)
        return false;
    type->scale = scale;
    type->precision = precision;
    return true;
}

void aw_type_resolve_label(struct aw_type *type)
{
    const struct aw_label *label = find_label(type);
    if (label == NULL)
        return;
    bool is_decimal = label->logical == AW_LOGICAL_DECIMAL;
    if (type->logical_name != NULL) {
        /* Where the two disagree, the logical type counts. */
        if (type->logical == label->logical && (is_decimal || type->scale == label->decimals))
            type->label = label;
        return;
    }
    type->scale = label->decimals;
    if (is_decimal && !take_decimal_parameters(type))
        return;
    type->logical = label->logical;
    type->label = label;
}

static bool is_field(const struct aw_field *field, const char *name, enum aw_kind kind)
{
    return field->type->kind == kind && field->type->logical == AW_LOGICAL_NONE &&
           strcmp(field->name, name) == 0;
}

bool aw_type_is_decimal_record(const struct aw_type *type)
{
    return type->label != NULL && type->kind == AW_RECORD && type->count == 2 &&
           is_field(&type->fields[0], "scale", AW_INT) &&
           is_field(&type->fields[1], "value", AW_BYTES);
}
