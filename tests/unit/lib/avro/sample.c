#include "tests/unit/lib/avro/sample.h"

#include <stdlib.h>
#include <xxhash.h>

#include "lib/avro/binary.h"
#include "lib/avro/json_value.h"
#include "lib/avro/text.h"
#include "lib/base/json.h"
#include "lib/base/memory.h"

struct aw_arena sample_arena;
struct aw_error sample_error;

int sample_teardown(void **state)
{
    (void)state;
    aw_arena_free(&sample_arena);
    return 0;
}

static void release_buffer(void *buffer)
{
    aw_buffer_free(buffer);
}

struct aw_buffer *sample_buffer(void)
{
    struct aw_buffer *buffer = aw_arena_allocate(&sample_arena, 1, sizeof *buffer);
    aw_arena_defer(&sample_arena, release_buffer, buffer);
    return buffer;
}

const char *sample_quoted(const char *text)
{
    char *copy = aw_arena_copy_text(&sample_arena, text);
    for (char *at = copy; *at != '\0'; at++) {
        if (*at == '\'')
            *at = '"';
    }
    return copy;
}

const json_t *sample_json(const char *text)
{
    json_t *json = json_loads(sample_quoted(text), JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
    if (json == NULL)
        fail_msg("not JSON: %s", text);
    return aw_arena_keep_json(&sample_arena, json);
}

const struct aw_type *sample_try_schema(const char *text)
{
    return aw_schema_parse(&sample_arena, aw_bytes_of_text(sample_quoted(text)), NULL,
                           &sample_error);
}

const struct aw_type *sample_type(const char *text)
{
    const struct aw_type *type = strchr("{['", text[0]) != NULL
                                     ? sample_try_schema(text)
                                     : aw_type_from_spelling(&sample_arena, text, &sample_error);
    if (type == NULL)
        fail_msg("%.200s: %s", text, sample_error.message);
    return type;
}

struct aw_bytes sample_hex(const char *hex)
{
    size_t size = 0;
    uint8_t *bytes = aw_allocate(strlen(hex), 1);
    for (hex += strspn(hex, " "); *hex != '\0'; hex += 2 + strspn(hex + 2, " "))
        bytes[size++] = (uint8_t)strtoul((const char[]){hex[0], hex[1], '\0'}, NULL, 16);
    bytes = aw_reallocate(bytes, size, 1);
    aw_arena_defer(&sample_arena, free, bytes);
    return (struct aw_bytes){bytes, size};
}

const char *sample_to_hex(struct aw_bytes bytes)
{
    struct aw_buffer *hex = sample_buffer();
    for (size_t i = 0; i < bytes.size; i++)
        aw_buffer_printf(hex, "%02x", bytes.data[i]);
    return aw_buffer_text(hex);
}

struct aw_bytes sample_encode(const struct aw_type *type, const char *json)
{
    struct aw_buffer *out = sample_buffer();
    size_t start = type->kind == AW_BYTES ? aw_begin_bytes(out) : 0;
    if (!aw_json_encode(type, sample_json(json), out, &sample_error))
        fail_msg("%.200s: %s", json, sample_error.message);
    if (type->kind == AW_BYTES)
        aw_end_bytes(start, out);
    return aw_buffer_bytes(out);
}

const char *sample_text(const struct aw_type *type, struct aw_bytes value)
{
    struct aw_buffer *out = sample_buffer();
    if (!aw_text_format(type, value, out, &sample_error))
        fail_msg("%s: %s", sample_to_hex(value), sample_error.message);
    return aw_buffer_text(out);
}

void sample_expect_error(enum aw_error_kind kind, const char *words)
{
    if (sample_error.kind != kind || strstr(sample_error.message, words) == NULL)
        fail_msg("expected %s with \"%s\", not %s: %s", aw_error_kind_name(kind), words,
                 aw_error_kind_name(sample_error.kind), sample_error.message);
    sample_error = (struct aw_error){0};
}

uint64_t sample_random(void)
{
    static uint64_t draws;
    draws++;
    return XXH3_64bits(&draws, sizeof draws);
}
