/* A schema, then a valid record and any bytes. What a program accepts, avro-c accepts; its text is
 * JSON that reads back; and a cast of it is a value of the new type. */
#include "lib/avro/binary.h"
#include "lib/avro/framing.h"
#include "lib/avro/json_value.h"
#include "lib/avro/label.h"
#include "lib/avro/skip.h"
#include "tests/fuzz/invent.h"
#include "tests/fuzz/probe.h"

enum {
    LONGEST_TEXT = 100 * 1000 /* longer ones only slow the fuzzer down */
};

static struct aw_bytes convert(struct aw_arena *arena, const struct aw_type *from,
                               const struct aw_type *to, struct aw_bytes record)
{
    struct aw_error err;
    struct aw_mapping mapping = {.kind = AW_MAPPING_CONVERT, .from = from, .to = to};
    struct aw_bytes result = probe_run(arena, &mapping, record, &err);
    if (result.data != NULL)
        probe_result(arena, to, result);
    return result;
}

static void probe_json(struct aw_arena *arena, const struct aw_type *type, struct aw_bytes string)
{
    struct aw_cursor in = aw_cursor_over(string);
    struct aw_bytes text;
    REQUIRE(aw_read_bytes(&in, &text), "the text is no string");
    json_error_t problem;
    json_t *json = json_loadb((const char *)text.data, text.size, JSON_ALLOW_NUL, &problem);
    /* JSON allows a NUL in a key, but jansson does not. */
    REQUIRE(json != NULL || json_error_code(&problem) == json_error_null_byte_in_key, "%s\n%.*s",
            problem.text, (int)text.size, (const char *)text.data);
    if (json == NULL)
        return;
    struct aw_error err;
    struct aw_buffer out = {0};
    /* Only a decimal with more digits than its type declares does not read back. */
    if (aw_json_encode(type, json, &out, &err))
        probe_result(arena, type,
                     (struct aw_bytes){aw_cursor_over(aw_buffer_bytes(&out)).at, out.size});
    else
        REQUIRE(strcasestr(probe_print(arena, type), "decimal") != NULL, "%s\n%.*s\n%s",
                err.message, (int)text.size, (const char *)text.data, probe_print(arena, type));
    aw_buffer_free(&out);
    json_decref(json);
}

static bool can_skip(const struct aw_type *type, struct aw_bytes record)
{
    struct aw_error err;
    struct aw_skipper skipper = {.err = &err};
    struct aw_cursor in = aw_cursor_over(record);
    struct aw_bytes value;
    return aw_skip(&skipper, type, &in, &value) != NULL && aw_cursor_left(&in) == 0;
}

static void probe_record(struct aw_arena *arena, const struct aw_type *type,
                         const struct aw_type *cast, struct aw_bytes record)
{
    probe_result(arena, type, record);
    REQUIRE(type->kind == AW_BYTES || can_skip(type, record), "a valid record cannot be skipped");
    const struct aw_type *string = aw_type_primitive(AW_STRING);
    struct aw_bytes text = convert(arena, type, string, record);
    if (aw_type_is_scalar(type)) {
        struct aw_bytes result = convert(arena, type, cast, record);
        if (result.data != NULL)
            convert(arena, cast, type, result);
        if (text.data != NULL)
            convert(arena, string, cast, text);
    } else if (text.data != NULL && text.size < LONGEST_TEXT && type->kind != AW_UNION) {
        probe_json(arena, type, text);
    }
}

static void probe_schema(struct aw_arena *arena, const struct aw_type *type,
                         struct aw_cursor source)
{
    const struct aw_type *cast = invent_cast(arena, &source);
    struct aw_bytes raw = {source.at, aw_cursor_left(&source)};
    struct aw_bytes valid = invent_record(arena, &source, type);
    if (valid.data != NULL)
        probe_record(arena, type, cast, valid);

    struct aw_error err;
    struct aw_schema_ref ref;
    struct aw_bytes body;
    if (aw_frame_read(raw, (struct aw_bytes){0}, &ref, &body, &err))
        REQUIRE(body.size + AW_FRAME_PREFIX_SIZE == raw.size, "the body is not all the rest");
    struct aw_mapping copy = {.kind = AW_MAPPING_COPY, .from = type, .to = type};
    if (probe_run(arena, &copy, raw, &err).data != NULL)
        probe_record(arena, type, cast, raw);
    else
        REQUIRE(err.kind != AW_ERROR_MALFORMED || strstr(err.message, "decimal") != NULL ||
                    !can_skip(type, raw),
                "a malformed record can be skipped: %s", err.message);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct aw_arena arena = {0};
    struct aw_cursor source = aw_cursor_over((struct aw_bytes){data, size});
    const struct aw_type *type = invent_schema(&arena, &source);
    if (type != NULL)
        probe_schema(&arena, type, source);
    aw_arena_free(&arena);
    return 0;
}
