/* From a sample file's JSON Lines to Kafka records. */
#include <limits.h>

#include "lib/avro/json_value.h"
#include "service/base/text.h"
#include "service/cli/envelope.h"
#include "service/cli/samples.h"
#include "service/job/quantity.h"

static const char *const ENVELOPE_MEMBERS[] = {
    ENVELOPE_KEY,    ENVELOPE_VALUE,     ENVELOPE_TIME,   ENVELOPE_HEADERS,
    ENVELOPE_SCHEMA, ENVELOPE_PARTITION, ENVELOPE_OFFSET, NULL,
};

struct encoder {
    struct sample_topic *topic;
    struct aw_arena *arena;
    struct aw_buffer bytes;
    int64_t time_ms; /* of the line before */
    struct aw_error *err;
};

static struct aw_bytes keep_bytes(struct encoder *encoder)
{
    size_t size = encoder->bytes.size;
    const char *copy = aw_arena_copy_span(encoder->arena, aw_buffer_text(&encoder->bytes), size);
    encoder->bytes.size = 0;
    return (struct aw_bytes){(const uint8_t *)copy, size};
}

/* With a schema as Avro, and without as text. Null is absent. */
static bool encode(struct encoder *encoder, const json_t *json, const struct sample_schema *schema,
                   struct aw_bytes *result)
{
    *result = (struct aw_bytes){0};
    if (json == NULL || json_is_null(json))
        return true;
    struct aw_buffer *out = &encoder->bytes;
    const json_t *base64 =
        json_object_size(json) == 1 ? json_object_get(json, ENVELOPE_BASE64) : NULL;
    bool ok = true;
    if (base64 != NULL) {
        ok = aw_json_encode(aw_type_primitive(AW_BYTES), base64, out, encoder->err);
    } else if (schema != NULL) {
        aw_frame_write_prefix(schema->id, out);
        ok = aw_json_encode(schema->type, json, out, encoder->err);
    } else if (json_is_string(json)) {
        aw_buffer_append(out, json_string_value(json), json_string_length(json));
    } else if (json_is_integer(json)) {
        text_append_json(out, json, 0);
    } else {
        ok = AW_FAIL(encoder->err, AW_ERROR_RUNTIME,
                     "with no schema it must be a string, an integer or {\"" ENVELOPE_BASE64
                     "\": ...}\n  the schema of keys goes in TOPIC-key.avsc");
    }
    *result = keep_bytes(encoder);
    return ok;
}

static bool blame(const struct encoder *encoder, const char *member)
{
    aw_error_prefix(encoder->err, "`%s`", member);
    return false;
}

static bool read_time(struct encoder *encoder, const json_t *time)
{
    if (time == NULL)
        return true;
    encoder->time_ms = json_integer_value(time);
    bool parsed = json_is_string(time)
                      ? quantity_parse_time(json_string_value(time), &encoder->time_ms)
                      : json_is_integer(time);
    return (parsed && encoder->time_ms >= 0) ||
           AW_FAIL(encoder->err, AW_ERROR_RUNTIME,
                   "`" ENVELOPE_TIME "` must be a time since 1970: as in \"2020-04-08T21:08:24Z\", "
                   "or in milliseconds");
}

static bool refuse_headers(const struct encoder *encoder)
{
    return AW_FAIL(encoder->err, AW_ERROR_RUNTIME,
                   "write them as {\"name\": \"value\"} or as [[\"name\", \"value\"]]");
}

static bool add_header(struct encoder *encoder, const char *name, const json_t *value,
                       struct headers *headers)
{
    headers->items =
        aw_arena_extend(encoder->arena, headers->items, headers->count, sizeof *headers->items);
    struct header *header = &headers->items[headers->count++];
    header->name = aw_arena_copy_text(encoder->arena, name);
    return encode(encoder, value, NULL, &header->value);
}

/* Names may repeat only in the list form. */
static bool read_headers(struct encoder *encoder, json_t *json, struct headers *headers)
{
    bool ok =
        json == NULL || json_is_array(json) || json_is_object(json) || refuse_headers(encoder);
    for (size_t i = 0; ok && i < json_array_size(json); i++) {
        const json_t *pair = json_array_get(json, i);
        const char *name = json_string_value(json_array_get(pair, 0));
        ok = name != NULL && json_array_size(pair) == 2
                 ? add_header(encoder, name, json_array_get(pair, 1), headers)
                 : refuse_headers(encoder);
    }
    for (void *at = json_object_iter(json); ok && at != NULL; at = json_object_iter_next(json, at))
        ok = add_header(encoder, json_object_iter_key(at), json_object_iter_value(at), headers);
    return ok || blame(encoder, ENVELOPE_HEADERS);
}

static const struct sample_schema *newest(const struct sample_schemas *schemas)
{
    return schemas->count > 0 ? &schemas->items[schemas->count - 1] : NULL;
}

/* Big-endian, as Java writes it. */
static bool encode_integer(struct encoder *encoder, json_int_t number, size_t size,
                           struct aw_bytes *result)
{
    if (size == sizeof(int32_t) && number != (int32_t)number)
        return AW_FAIL(encoder->err, AW_ERROR_RUNTIME, "%lld is too large for `key_format: int`",
                       number);
    for (size_t i = size; i-- > 0;)
        aw_buffer_append_byte(&encoder->bytes, (uint8_t)((uint64_t)number >> (i * CHAR_BIT)));
    *result = keep_bytes(encoder);
    return true;
}

static bool encode_key(struct encoder *encoder, const json_t *json, struct aw_bytes *result)
{
    enum job_key_format format = encoder->topic->key_format;
    if (format == JOB_KEY_BYTES || format == JOB_KEY_AVRO)
        return encode(encoder, json, newest(&encoder->topic->keys), result);
    if (format != JOB_KEY_STRING && json_is_string(json))
        return AW_FAIL(encoder->err, AW_ERROR_RUNTIME, "by its `key_format` it must be an integer");
    if (format == JOB_KEY_STRING || !json_is_integer(json))
        return encode(encoder, json, NULL, result);
    return encode_integer(encoder, json_integer_value(json),
                          format == JOB_KEY_INT ? sizeof(int32_t) : sizeof(int64_t), result);
}

static const struct sample_schema *choose_schema(struct encoder *encoder, const json_t *choice)
{
    const struct sample_schemas *schemas = &encoder->topic->values;
    if (choice == NULL)
        return newest(schemas);
    const char *name = json_is_string(choice) ? json_string_value(choice) : "";
    for (size_t i = 0; i < schemas->count; i++) {
        if (strcmp(schemas->items[i].file_name, name) == 0)
            return &schemas->items[i];
    }
    const char **names = aw_arena_allocate(encoder->arena, schemas->count + 1, sizeof *names);
    for (size_t i = 0; i < schemas->count; i++)
        names[i] = schemas->items[i].file_name;
    aw_error_set(encoder->err, AW_ERROR_RUNTIME,
                 "`" ENVELOPE_SCHEMA "` must name one of this topic's schema files");
    text_suggest(encoder->err, name, names);
    return NULL;
}

/* Moves the envelope's members out of `line`. One that is null is as good as left out, but for the
 * value: that is a tombstone. */
static json_t *take_envelope(json_t *line)
{
    json_t *envelope = json_object();
    for (const char *const *member = ENVELOPE_MEMBERS; *member != NULL; member++) {
        json_t *given = json_object_get(line, *member);
        if (given != NULL && (!json_is_null(given) || strcmp(*member, ENVELOPE_VALUE) == 0))
            json_object_set(envelope, *member, given);
        json_object_del(line, *member);
    }
    return envelope;
}

static void advise(const struct encoder *encoder, json_t *line, const struct sample_schema *schema)
{
    for (void *at = json_object_iter(line); at != NULL; at = json_object_iter_next(line, at)) {
        if (json_object_iter_key(at)[0] == '$') {
            text_suggest(encoder->err, json_object_iter_key(at), ENVELOPE_MEMBERS);
            return;
        }
    }
    if (json_is_array(line) && schema->type->kind == AW_RECORD)
        aw_error_advise(encoder->err, "write one record a line, with no [ ] around or , between");
    else if (encoder->topic->values.count > 1)
        aw_error_advise(encoder->err,
                        "it was read by %s; for another, add \"" ENVELOPE_SCHEMA "\": \"FILE\"",
                        schema->file_name);
}

static bool read_value(struct encoder *encoder, json_t *line, const json_t *envelope,
                       struct aw_bytes *value)
{
    const struct sample_schema *schema =
        choose_schema(encoder, json_object_get(envelope, ENVELOPE_SCHEMA));
    if (schema == NULL)
        return false;
    const json_t *given = json_object_get(envelope, ENVELOPE_VALUE);
    if (given != NULL && json_object_size(line) > 0) {
        aw_error_set(encoder->err, AW_ERROR_RUNTIME,
                     "`%s` cannot stand beside `" ENVELOPE_VALUE "`",
                     json_object_iter_key(json_object_iter(line)));
    } else if (encode(encoder, given != NULL ? given : line, schema, value)) {
        return true;
    }
    advise(encoder, line, schema);
    return false;
}

static bool read_record(struct encoder *encoder, json_t *line, struct sample_record *sample)
{
    json_t *envelope = take_envelope(line);
    bool ok = read_value(encoder, line, envelope, &sample->record.value) &&
              (encode_key(encoder, json_object_get(envelope, ENVELOPE_KEY), &sample->record.key) ||
               blame(encoder, ENVELOPE_KEY)) &&
              read_time(encoder, json_object_get(envelope, ENVELOPE_TIME)) &&
              read_headers(encoder, json_object_get(envelope, ENVELOPE_HEADERS), &sample->headers);
    sample->record.timestamp_ms = encoder->time_ms;
    json_decref(envelope);
    return ok;
}

/* The file from some place on, and that place's line. */
struct rest {
    const char *text;
    size_t size;
    size_t line;
};

static void skip(struct rest *rest, size_t size)
{
    for (size_t i = 0; i < size; i++)
        rest->line += rest->text[i] == '\n';
    rest->text += size;
    rest->size -= size;
}

static bool skip_space(struct rest *rest)
{
    while (rest->size > 0 && strchr(" \t\r\n", *rest->text) != NULL)
        skip(rest, 1);
    return rest->size > 0;
}

static bool refuse_syntax(const json_error_t *problem, size_t first_line, struct aw_error *err)
{
    aw_error_set(err, AW_ERROR_RUNTIME, "not JSON: %s", problem->text);
    enum json_error_code code = json_error_code(problem);
    if (code == json_error_invalid_utf8)
        aw_error_advise(err, "save the file as UTF-8");
    else if (code == json_error_numeric_overflow)
        aw_error_advise(err, "put a decimal of this size in quotes");
    else if (code == json_error_duplicate_key)
        aw_error_advise(err, "keep one of the two");
    else if (problem->line > 1)
        aw_error_advise(err, "the record runs on to line %zu; is it closed?",
                        first_line + (size_t)problem->line - 1);
    else
        aw_error_advise(err, "write one JSON object a line: no comments, no commas between "
                             "records, and NaN or Infinity in quotes");
    return false;
}

/* Takes one JSON value, which may span lines. */
static bool read_next(struct encoder *encoder, struct rest *rest, struct sample_record *sample)
{
    json_error_t problem;
    json_t *line = json_loadb(rest->text, rest->size < INT_MAX ? rest->size : INT_MAX,
                              JSON_DECODE_ANY | JSON_ALLOW_NUL | JSON_DISABLE_EOF_CHECK |
                                  JSON_REJECT_DUPLICATES,
                              &problem);
    if (line == NULL)
        return refuse_syntax(&problem, rest->line, encoder->err);
    skip(rest, (size_t)problem.position);
    bool ok = read_record(encoder, line, sample);
    json_decref(line);
    return ok;
}

bool samples_encode(struct sample_topic *topic, uint32_t input, int64_t time_ms,
                    struct aw_arena *arena, struct aw_error *err)
{
    struct encoder encoder = {.topic = topic, .arena = arena, .time_ms = time_ms, .err = err};
    struct rest rest = {(const char *)topic->file.text.data, topic->file.text.size, 1};
    if (!skip_space(&rest))
        log_write(LOG_LEVEL_WARNING, "%s holds no records", topic->file.path);
    bool ok = true;
    while (ok && skip_space(&rest)) {
        topic->records =
            aw_arena_extend(arena, topic->records, topic->record_count, sizeof *topic->records);
        struct sample_record *sample = &topic->records[topic->record_count];
        sample->record.from.topic = input;
        sample->record.offset = (int64_t)topic->record_count++;
        sample->line = rest.line;
        ok = read_next(&encoder, &rest, sample);
        if (!ok) {
            aw_error_prefix(err, "%s:%zu", topic->file.path, sample->line);
            err->kind = AW_ERROR_RUNTIME;
        }
    }
    aw_buffer_free(&encoder.bytes);
    return ok;
}
