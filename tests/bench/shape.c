#include "tests/bench/shape.h"

#include <inttypes.h>
#include <openssl/sha.h>
#include <xxhash.h>

#include "lib/avro/binary.h"
#include "tests/bench/tool.h"

enum {
    NULL_ONE_IN = 8,
    MOST_ITEMS = 4,
};

enum role {
    ROLE_RANDOM,
    ROLE_NUMBER,
    ROLE_REFERENCE,
    ROLE_PRESENT,
    ROLE_SECRET,
    ROLE_COUNT,
};

static const char *const ROLE_NAMES[ROLE_COUNT] = {"", "number", "reference", "present", "secret"};

/* What a field hands down to its type. */
struct traits {
    uint64_t salt;
    uint64_t keys;
    size_t length;
    const char *text;
    enum role role;
    bool hashes_secrets;
};

struct shape {
    enum aw_kind kind; /* the writer's */
    struct traits traits;
    bool as_text;
    bool from_side;
    bool nullable; /* in the output, as ["null", T] */
    bool sometimes_null;
    size_t count; /* of children or symbols */
    struct shape *children;
};

static void build(struct aw_arena *arena, struct shape *shape, const struct aw_type *output,
                  const struct aw_type *writer, const struct aw_type *side);

static const struct aw_field *find_field(const struct aw_type *record, const char *name)
{
    for (size_t i = 0; record != NULL && i < record->count; i++)
        if (strcmp(record->fields[i].name, name) == 0)
            return &record->fields[i];
    return NULL;
}

static struct traits traits_of(const struct aw_field *field, struct traits parent)
{
    const char *role = json_string_value(json_object_get(field->properties, "bench.role"));
    struct traits traits = {
        .salt = XXH3_64bits_withSeed(field->name, strlen(field->name), parent.salt),
        .keys = parent.keys,
        .length = (size_t)json_integer_value(json_object_get(field->properties, "bench.length")),
        .text = json_string_value(json_object_get(field->properties, "bench.text")),
        .hashes_secrets = parent.hashes_secrets,
    };
    for (enum role each = 0; role != NULL && each < ROLE_COUNT; each++) {
        if (strcmp(role, ROLE_NAMES[each]) == 0)
            traits.role = each;
    }
    return traits;
}

static void build_record(struct aw_arena *arena, struct shape *shape, const struct aw_type *output,
                         const struct aw_type *writer, const struct aw_type *side)
{
    size_t found = 0;
    shape->children = aw_arena_allocate(arena, output->count, sizeof *shape->children);
    for (size_t i = 0; i < output->count; i++) {
        const struct aw_field *field = &output->fields[i];
        struct shape *child = &shape->children[i];
        const struct aw_field *source = find_field(writer, field->name);
        if (source == NULL) {
            source = find_field(side, field->name);
            child->from_side = true;
        }
        if (source == NULL) {
            REQUIRE(field->type->kind == AW_UNION, "`%s` cannot be null", field->name);
            *child = (struct shape){.kind = AW_NULL, .nullable = true};
            continue;
        }
        found++;
        child->traits = traits_of(source, shape->traits);
        build(arena, child, field->type, source->type, NULL);
    }
    REQUIRE(found == writer->count + (side != NULL ? side->count : 0), "%s lacks fields of %s",
            output->name, writer->name);
}

static const struct aw_type *without_null(const struct aw_type *type)
{
    if (type->kind != AW_UNION)
        return type;
    REQUIRE(type->count == 2 && type->branches[0]->kind == AW_NULL, "a union is not [null, T]");
    return type->branches[1];
}

static void build(struct aw_arena *arena, struct shape *shape, const struct aw_type *output,
                  const struct aw_type *writer, const struct aw_type *side)
{
    shape->nullable = output->kind == AW_UNION;
    shape->sometimes_null = writer->kind == AW_UNION && shape->traits.role != ROLE_PRESENT;
    output = without_null(output);
    writer = without_null(writer);
    shape->kind = writer->kind;
    shape->count = output->count;
    shape->as_text = writer->kind == AW_LONG && output->kind == AW_STRING;
    REQUIRE(shape->as_text || output->kind == writer->kind, "a field has an unexpected type");

    if (writer->kind == AW_RECORD)
        build_record(arena, shape, output, writer, side);
    if (writer->kind == AW_ARRAY) {
        shape->children = aw_arena_allocate(arena, 1, sizeof *shape->children);
        shape->children->traits = shape->traits;
        build(arena, shape->children, output->element, writer->element, NULL);
    }
}

const struct shape *shape_create(struct aw_arena *arena, const struct aw_type *output,
                                 const struct aw_type *writer, const struct aw_type *side,
                                 uint64_t keys)
{
    struct shape *shape = aw_arena_allocate(arena, 1, sizeof *shape);
    shape->traits.keys = keys;
    build(arena, shape, output, writer, side);
    return shape;
}

const struct shape *shape_create_unwrapped(struct aw_arena *arena, const struct aw_type *output,
                                           const struct aw_type *envelope)
{
    const struct aw_field *after = find_field(envelope, "after");
    REQUIRE(after != NULL, "%s is no envelope", envelope->name);
    struct shape *shape = aw_arena_allocate(arena, 1, sizeof *shape);
    shape->traits = traits_of(after, (struct traits){.hashes_secrets = true});
    build(arena, shape, output, after->type, NULL);
    return shape;
}

uint64_t shape_scramble(uint64_t value)
{
    value = (value ^ (value >> 31U)) * 0x9E3779B97F4A7C15U;
    value = (value ^ (value >> 29U)) * 0x9E3779B97F4A7C15U;
    return value ^ (value >> 32U);
}

static uint64_t reference_of(const struct shape *shape, uint64_t number)
{
    return shape_scramble(number) % shape->traits.keys;
}

static void write_long(const struct shape *shape, uint64_t number, uint64_t random,
                       struct aw_buffer *out)
{
    uint64_t value = random >> 24U;
    if (shape->traits.role != ROLE_RANDOM)
        value = shape->traits.role == ROLE_NUMBER ? number : reference_of(shape, number);
    if (!shape->as_text) {
        aw_write_long((int64_t)value, out);
        return;
    }
    size_t start = aw_begin_bytes(out);
    aw_buffer_printf(out, "%" PRIu64, value);
    aw_end_bytes(start, out);
}

/* Letters from `@` to `O`, of a length within a quarter of the mean. */
static void write_text(size_t mean, uint64_t random, struct aw_buffer *out)
{
    size_t length = mean - mean / 4 + (random >> 32U) % (mean / 4 * 2 + 1);
    aw_write_long((int64_t)length, out);
    uint8_t *room = aw_buffer_reserve(out, length + sizeof random);
    for (size_t i = 0; i < length; i += sizeof random) {
        random = shape_scramble(random);
        uint64_t letters = (random & 0x0F0F0F0F0F0F0F0FU) | 0x4040404040404040U;
        memcpy(room + i, &letters, sizeof letters);
    }
    out->size += length;
}

/* Replaces the text that was written at `start` with its hash. */
static void hash_text(size_t start, struct aw_buffer *out)
{
    struct aw_cursor written =
        aw_cursor_over((struct aw_bytes){out->data + start, out->size - start});
    struct aw_bytes text = {0};
    REQUIRE(aw_read_bytes(&written, &text), "a secret is not text");
    uint8_t hash[SHA256_DIGEST_LENGTH];
    SHA256(text.data, text.size, hash);
    out->size = start;
    aw_write_long((int64_t)(2 * sizeof hash), out);
    for (size_t i = 0; i < 2 * sizeof hash; i++)
        aw_buffer_append_byte(
            out, (uint8_t) "0123456789abcdef"[i % 2 == 0 ? hash[i / 2] / 16 : hash[i / 2] % 16]);
}

static void write_string(const struct traits *traits, uint64_t random, struct aw_buffer *out)
{
    size_t start = out->size;
    if (traits->text != NULL)
        aw_write_bytes(aw_bytes_of_text(traits->text), out);
    else
        write_text(traits->length, random, out);
    if (traits->role == ROLE_SECRET && traits->hashes_secrets)
        hash_text(start, out);
}

static void write_items(const struct shape *item, uint64_t random, struct aw_buffer *out)
{
    uint64_t count = (random >> 32U) % (MOST_ITEMS + 1);
    if (count > 0)
        aw_write_long((int64_t)count, out);
    for (uint64_t i = 0; i < count; i++)
        shape_write(item, random + i, out);
    aw_write_long(0, out);
}

void shape_write(const struct shape *shape, uint64_t number, struct aw_buffer *out)
{
    if (shape->from_side)
        number = reference_of(shape, number);
    uint64_t random = shape_scramble(number + shape->traits.salt);
    bool null = shape->kind == AW_NULL || (shape->sometimes_null && random % NULL_ONE_IN == 0);
    if (shape->nullable)
        aw_write_long(null ? 0 : 1, out);
    if (null)
        return;

    switch (shape->kind) {
    case AW_BOOLEAN:
        aw_buffer_append_byte(out, (uint8_t)(random >> 63U));
        break;
    case AW_INT:
        aw_write_long((int64_t)(random >> 50U), out);
        break;
    case AW_LONG:
        write_long(shape, number, random, out);
        break;
    case AW_DOUBLE:
        aw_write_double((double)(random >> 44U) / 100, out);
        break;
    case AW_ENUM:
        aw_write_long((int64_t)((random >> 32U) % shape->count), out);
        break;
    case AW_BYTES:
    case AW_STRING:
        write_string(&shape->traits, random, out);
        break;
    case AW_ARRAY:
        write_items(shape->children, random, out);
        break;
    case AW_RECORD:
        for (size_t i = 0; i < shape->count; i++)
            shape_write(&shape->children[i], number, out);
        break;
    default:
        fail("a schema has a type for which no values are made up");
    }
}
