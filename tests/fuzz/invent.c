#include "tests/fuzz/invent.h"

#include <stdlib.h>

#include "lib/avro/framing.h"
#include "lib/avro/leaf.h"

enum {
    DEEPEST_TYPE = 5,
    MOST_VALUES = 400,
    LONGEST_BYTES = 80,
};

#define PICK(source, choices) ((choices)[invent_choice(source, AW_COUNT_OF(choices))])

struct inventor {
    struct aw_cursor *source;
    struct aw_buffer out;
    size_t count; /* of named types or of values so far */
};

size_t invent_choice(struct aw_cursor *source, size_t count)
{
    uint8_t byte = 0;
    return aw_cursor_byte(source, &byte) ? byte % count : 0;
}

/* Few names, so that schemas share them. */
static const char *const field_names[] = {"a", "b", "c", "value", "A", "a_0", "odd-name"};

const char *invent_field_name(struct aw_cursor *source)
{
    return PICK(source, field_names);
}

const struct aw_type *invent_cast(struct aw_arena *arena, struct aw_cursor *source)
{
    static const char *const spellings[] = {
        "int",
        "long",
        "string",
        "boolean",
        "float",
        "double",
        "bytes",
        "uuid",
        "date",
        "time-millis",
        "time-micros",
        "timestamp-millis",
        "timestamp-nanos",
        "local-timestamp-micros",
        "decimal(4,2)",
        "decimal(19,0)",
        "decimal(60,25)",
        "big-decimal",
    };
    struct aw_error err;
    return aw_type_from_spelling(arena, PICK(source, spellings), &err);
}

static json_t *invent_type(struct inventor *inventor, int depth, bool is_branch);

static json_t *invent_named(struct inventor *inventor, const char *kind)
{
    json_t *name = json_sprintf("%s.T%zu", inventor->count % 3 == 2 ? "" : "n", inventor->count);
    inventor->count++;
    return json_pack("{ss so}", "type", kind, "name", name);
}

static json_t *invent_fields(struct inventor *inventor, int depth)
{
    static const char *const defaults[] = {"null", "1",    "\"A\"", "\"12\"",
                                           "0.5",  "true", "[]",    "{}"};
    struct aw_cursor *source = inventor->source;
    json_t *fields = json_array();
    size_t name = invent_choice(source, AW_COUNT_OF(field_names));
    size_t stride = 1 + invent_choice(source, AW_COUNT_OF(field_names) - 1);
    for (size_t left = invent_choice(source, 5); left > 0; left--, name += stride) {
        json_t *field = json_pack("{ss so}", "name", field_names[name % AW_COUNT_OF(field_names)],
                                  "type", invent_type(inventor, depth + 1, false));
        size_t extras = invent_choice(source, 8);
        if (extras >= 4)
            json_object_set_new(field, "default",
                                json_loads(PICK(source, defaults), JSON_DECODE_ANY, NULL));
        if (extras % 4 == 3)
            json_object_set_new(field, "aliases", json_pack("[s]", invent_field_name(source)));
        json_array_append_new(fields, field);
    }
    return fields;
}

static json_t *invent_leaf(struct inventor *inventor)
{
    static const char *const others[] = {
        "{\"type\":\"enum\",\"symbols\":[\"A\",\"B\"]}",
        "{\"type\":\"enum\",\"symbols\":[\"C\",\"A\",\"not strict\"]}",
        "{\"type\":\"enum\",\"symbols\":[\"B\",\"A\"]}",
        "{\"type\":\"fixed\",\"size\":0}",
        "{\"type\":\"fixed\",\"size\":1}",
        "{\"type\":\"fixed\",\"size\":16,\"logicalType\":\"uuid\"}",
        "{\"type\":\"fixed\",\"size\":2,\"logicalType\":\"decimal\",\"precision\":4,\"scale\":1}",
        "{\"type\":\"long\",\"connect.name\":\"Micro\"}",
        "{\"type\":\"int\",\"logicalType\":\"other\"}",
        "{\"type\":\"enum\",\"symbols\":[\"not_strict\",\"not-strict\"]}",
        "{\"type\":\"int\",\"connect.type\":\"int16\",\"confluent:tags\":[\"T\"]}",
        "{\"type\":\"int\",\"connect.name\":\"io.debezium.time.Date\"}",
        "{\"type\":\"long\",\"connect.name\":\"io.debezium.time.NanoTime\"}",
        "{\"type\":\"long\",\"connect.name\":\"io.debezium.time.Timestamp\"}",
        "{\"type\":\"string\",\"connect.name\":\"io.debezium.time.ZonedTimestamp\"}",
        ("{\"type\":\"bytes\",\"connect.name\":\"org.apache.kafka.connect.data.Decimal\","
         "\"connect.parameters\":{\"scale\":\"2\"}}"),
        ("{\"type\":\"record\",\"connect.name\":\"io.debezium.data.VariableScaleDecimal\","
         "\"fields\":"
         "[{\"name\":\"scale\",\"type\":\"int\"},{\"name\":\"value\",\"type\":\"bytes\"}]}"),
    };
    if (invent_choice(inventor->source, 3) == 2) {
        json_t *leaf = invent_named(inventor, "fixed");
        json_object_update_new(leaf, json_loads(PICK(inventor->source, others), 0, NULL));
        return leaf;
    }
    struct aw_arena arena = {0};
    json_t *leaf = aw_schema_to_json(invent_cast(&arena, inventor->source));
    aw_arena_free(&arena);
    return leaf;
}

static json_t *invent_union(struct inventor *inventor, int depth)
{
    json_t *branches = json_array();
    size_t count = 1 + invent_choice(inventor->source, 3);
    size_t null_at = invent_choice(inventor->source, count + 2);
    for (size_t i = 0; i <= count; i++) {
        if (i == null_at)
            json_array_append_new(branches, json_string("null"));
        if (i < count)
            json_array_append_new(branches, invent_type(inventor, depth + 1, true));
    }
    return branches;
}

static json_t *invent_type(struct inventor *inventor, int depth, bool is_branch)
{
    size_t choice = depth < DEEPEST_TYPE ? invent_choice(inventor->source, 12) : 0;
    if (depth == 0 ? choice % 2 == 0 && choice < 10 : choice == 1 || choice == 2) {
        json_t *record = invent_named(inventor, "record");
        json_object_set_new(record, "fields", invent_fields(inventor, depth));
        return record;
    }
    if (choice == 3 || choice == 4)
        return json_pack("{ss so}", "type", choice == 3 ? "array" : "map",
                         choice == 3 ? "items" : "values", invent_type(inventor, depth + 1, false));
    if ((choice == 5 || choice == 6) && !is_branch)
        return invent_union(inventor, depth);
    if (choice == 7 && inventor->count > 0) {
        size_t earlier = invent_choice(inventor->source, inventor->count);
        return json_sprintf("%s.T%zu", earlier % 3 == 2 ? "" : "n", earlier);
    }
    return choice == 8 ? json_string("null") : invent_leaf(inventor);
}

const struct aw_type *invent_schema(struct aw_arena *arena, struct aw_cursor *source)
{
    struct aw_error err;
    struct aw_bytes text;
    json_error_t end;
    json_t *json = aw_cursor_left(source) > 0 && *source->at == '{'
                       ? json_loadb((const char *)source->at, aw_cursor_left(source),
                                    JSON_DISABLE_EOF_CHECK | JSON_ALLOW_NUL, &end)
                       : NULL;
    json_decref(json);
    if (json != NULL && aw_cursor_take(source, (size_t)end.position, &text))
        return aw_schema_parse(arena, text, NULL, &err);

    struct inventor inventor = {.source = source};
    json = invent_type(&inventor, 0, false);
    char *invented = json_dumps(json, JSON_ENCODE_ANY | JSON_COMPACT);
    const struct aw_type *type = aw_schema_parse(arena, aw_bytes_of_text(invented), NULL, &err);
    free(invented);
    json_decref(json);
    return type;
}

static void invent_raw(struct inventor *inventor, size_t size, size_t alphabet)
{
    for (size_t i = 0; i < size; i++)
        aw_buffer_append_byte(&inventor->out, (uint8_t)invent_choice(inventor->source, alphabet));
}

static void invent_bytes(struct inventor *inventor, size_t alphabet)
{
    size_t size = invent_choice(inventor->source, LONGEST_BYTES);
    aw_write_long((int64_t)size, &inventor->out);
    invent_raw(inventor, size, alphabet);
}

static void invent_integer(struct inventor *inventor, size_t most_bytes)
{
    uint64_t bits = 0;
    for (size_t left = invent_choice(inventor->source, most_bytes + 1); left > 0; left--)
        bits = bits << 8U | invent_choice(inventor->source, 256);
    aw_write_long(aw_unzigzag(bits), &inventor->out);
}

static bool invent_value(struct inventor *inventor, const struct aw_type *type);

static bool invent_items(struct inventor *inventor, const struct aw_type *type)
{
    for (size_t count = 0; (count = invent_choice(inventor->source, 4)) > 0;) {
        bool is_sized = invent_choice(inventor->source, 2) == 1;
        aw_write_long(is_sized ? -(int64_t)count : (int64_t)count, &inventor->out);
        size_t start = is_sized ? aw_begin_bytes(&inventor->out) : 0;
        for (size_t i = 0; i < count; i++) {
            if (type->kind == AW_MAP)
                invent_bytes(inventor, 128);
            if (!invent_value(inventor, type->element))
                return false;
        }
        if (is_sized)
            aw_end_bytes(start, &inventor->out);
    }
    aw_write_long(0, &inventor->out);
    return true;
}

static bool invent_value(struct inventor *inventor, const struct aw_type *type)
{
    bool has_index = type->kind == AW_ENUM || type->kind == AW_UNION;
    if (++inventor->count > MOST_VALUES || type->size > LONGEST_BYTES ||
        (has_index && type->count == 0))
        return false;
    if (has_index) {
        size_t index = invent_choice(inventor->source, type->count);
        aw_write_long((int64_t)index, &inventor->out);
        return type->kind == AW_ENUM || invent_value(inventor, type->branches[index]);
    }
    if (type->element != NULL)
        return invent_items(inventor, type);
    if (aw_type_is_variable_decimal(type)) {
        struct aw_number number;
        int scale = (int)invent_choice(inventor->source, 8) - 2;
        aw_number_from_parts(&number, scale == 1, invent_choice(inventor->source, 256), -scale);
        return aw_leaf_write_scaled(type, &number, scale, &inventor->out);
    }
    for (size_t i = 0; i < type->count; i++) {
        if (!invent_value(inventor, type->fields[i].type))
            return false;
    }
    if (type->kind == AW_BOOLEAN)
        invent_raw(inventor, 1, 2);
    else if (aw_type_is_integer(type))
        invent_integer(inventor, type->kind == AW_INT ? sizeof(int32_t) : sizeof(int64_t));
    else if (aw_type_is_real(type))
        invent_raw(inventor, type->kind == AW_FLOAT ? sizeof(float) : sizeof(double), 256);
    else if (type->kind == AW_BYTES || type->kind == AW_STRING)
        invent_bytes(inventor, type->kind == AW_STRING ? 128 : 256);
    else
        invent_raw(inventor, type->size, 256);
    return true;
}

struct aw_bytes invent_record(struct aw_arena *arena, struct aw_cursor *source,
                              const struct aw_type *type)
{
    struct inventor inventor = {.source = source};
    struct aw_bytes record = {0};
    if (invent_value(&inventor, type)) {
        if (type->kind == AW_BYTES)
            aw_frame_drop_length(0, &inventor.out);
        record.size = inventor.out.size;
        record.data =
            (const uint8_t *)aw_arena_copy_span(arena, aw_buffer_text(&inventor.out), record.size);
    }
    aw_buffer_free(&inventor.out);
    return record;
}
