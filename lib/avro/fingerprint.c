#include "lib/avro/fingerprint.h"

#include <math.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "lib/avro/binary.h"

/* A type, with the names in it hashed. */
struct aw_fingerprinter {
    enum aw_kind kind;
    size_t count; /* of parts; of a fixed, its size */
    struct part {
        uint64_t name;
        struct aw_bytes symbol;
        const struct aw_fingerprinter *type;
    } * parts;
};

static uint64_t hash_of_name(const char *name)
{
    return XXH3_64bits(name, strlen(name));
}

static const struct aw_fingerprinter *compile(struct aw_arena *arena, const struct aw_type *type,
                                              struct aw_table *known)
{
    struct aw_fingerprinter *node = aw_table_get(known, AW_BYTES_OF(type));
    if (node != NULL)
        return node;
    node = aw_arena_allocate(arena, 1, sizeof *node);
    aw_table_put(known, arena, AW_BYTES_OF(type), node);
    node->kind = type->kind;
    node->count = type->kind == AW_FIXED ? type->size : type->count;
    node->parts = aw_arena_allocate(arena, type->count + 1, sizeof *node->parts);
    if (type->kind == AW_ARRAY || type->kind == AW_MAP)
        node->parts[0].type = compile(arena, type->element, known);
    bool has_value_branch = false;
    for (size_t i = 0; i < type->count; i++) {
        struct part *part = &node->parts[i];
        if (type->kind == AW_ENUM) {
            part->symbol = aw_bytes_of_text(aw_arena_copy_text(arena, type->symbols[i]));
        } else if (type->kind == AW_RECORD) {
            part->name = hash_of_name(type->fields[i].name);
            part->type = compile(arena, type->fields[i].type, known);
        } else {
            /* The first branch may have been the whole type, so it goes unnamed. */
            part->name =
                has_value_branch ? hash_of_name(aw_type_branch_name(type->branches[i])) : 0;
            part->type = compile(arena, type->branches[i], known);
            has_value_branch |= type->branches[i]->kind != AW_NULL;
        }
    }
    return node;
}

const struct aw_fingerprinter *aw_fingerprinter_compile(struct aw_arena *arena,
                                                        const struct aw_type *type)
{
    struct aw_table known = {0};
    return compile(arena, type, &known);
}

static uint64_t of_number(uint64_t number, uint64_t seed)
{
    number = htole64(number);
    return XXH3_64bits_withSeed(&number, sizeof number, seed);
}

static uint64_t of_bytes(struct aw_bytes bytes, uint64_t seed)
{
    return XXH3_64bits_withSeed(bytes.data, bytes.size, seed);
}

/* A whole number counts as the integer that it may once have been. */
static uint64_t of_real(double real, uint64_t seed)
{
    if (fabs(real) < 0x1p63 && trunc(real) == real && (real != 0 || !signbit(real)))
        return of_number((uint64_t)(int64_t)real, seed);
    uint64_t bits = 0;
    memcpy(&bits, &real, sizeof bits);
    return of_number(bits, ~seed);
}

static uint64_t of_value(const struct aw_fingerprinter *type, struct aw_cursor *in, uint64_t seed);

/* An array's order counts, and a map's does not. */
static uint64_t of_items(const struct aw_fingerprinter *type, struct aw_cursor *in, uint64_t seed)
{
    uint64_t total = 0;
    struct aw_block block;
    while (aw_read_block(in, &block) && block.count > 0) {
        for (uint64_t i = 0; i < block.count; i++) {
            struct aw_bytes key;
            if (type->kind == AW_ARRAY)
                total = of_number(of_value(type->parts[0].type, in, 0), total);
            else if (aw_read_bytes(in, &key))
                total += of_number(of_value(type->parts[0].type, in, 0), of_bytes(key, 0));
        }
    }
    return of_number(total, seed);
}

static uint64_t of_rarer_value(const struct aw_fingerprinter *type, struct aw_cursor *in,
                               uint64_t seed)
{
    struct aw_bytes bytes;
    size_t index = 0;
    float single = 0;
    double real = 0;
    switch (type->kind) {
    case AW_FLOAT:
        return aw_read_float(in, &single) ? of_real(single, seed) : 0;
    case AW_DOUBLE:
        return aw_read_double(in, &real) ? of_real(real, seed) : 0;
    case AW_BOOLEAN:
    case AW_FIXED:
        return aw_cursor_take(in, type->kind == AW_FIXED ? type->count : 1, &bytes)
                   ? of_bytes(bytes, seed)
                   : 0;
    case AW_ENUM:
        return aw_read_below(in, type->count, &index) ? of_bytes(type->parts[index].symbol, seed)
                                                      : 0;
    case AW_ARRAY:
    case AW_MAP:
        return of_items(type, in, seed);
    default:
        return 0;
    }
}

/* Null is 0, and so adds nothing to its record. */
static uint64_t of_value(const struct aw_fingerprinter *type, struct aw_cursor *in, uint64_t seed)
{
    size_t index = 0;
    if (type->kind == AW_UNION && aw_read_below(in, type->count, &index)) {
        seed += type->parts[index].name;
        type = type->parts[index].type;
    }
    int64_t number = 0;
    struct aw_bytes bytes;
    if (type->kind == AW_INT || type->kind == AW_LONG)
        return aw_read_long(in, &number) ? of_number((uint64_t)number, seed) : 0;
    if (type->kind == AW_STRING || type->kind == AW_BYTES)
        return aw_read_bytes(in, &bytes) ? of_bytes(bytes, seed) : 0;
    if (type->kind != AW_RECORD)
        return of_rarer_value(type, in, seed);
    uint64_t total = 0;
    for (size_t i = 0; i < type->count; i++)
        total += of_value(type->parts[i].type, in, type->parts[i].name);
    return of_number(total, seed);
}

uint64_t aw_fingerprint(const struct aw_fingerprinter *fingerprinter, struct aw_bytes value)
{
    struct aw_cursor in = {value.data, value.data + value.size};
    uint64_t fingerprint = of_value(fingerprinter, &in, 0);
    return fingerprint != 0 ? fingerprint : 1;
}
