#include "lib/reconcile/symbols.h"

#include "lib/reconcile/provenance.h"
#include "lib/reconcile/strict.h"
#include "lib/reconcile/support.h"

enum {
    FORMAT_VERSION = 1,
    FIRST_SUFFIX = 2,
};

static bool needs_repair(const struct aw_type *type)
{
    for (size_t i = 0; type->kind == AW_ENUM && i < type->count; i++) {
        if (!aw_is_strict_name(type->symbols[i]))
            return true;
    }
    return false;
}

static struct aw_type *copy_enum(struct aw_arena *arena, const struct aw_type *type)
{
    struct aw_type *copy = aw_type_copy(arena, type);
    copy->symbols = aw_arena_allocate(arena, type->count, sizeof *copy->symbols);
    copy->unrepaired = NULL;
    return copy;
}

static const json_t *recorded_repairs(const struct aw_type *published)
{
    const json_t *from = json_object_get(published->properties, AW_PROVENANCE_PROPERTY);
    bool is_ours = json_integer_value(json_object_get(from, "version")) == FORMAT_VERSION;
    return is_ours ? json_object_get(from, "symbols") : NULL;
}

/* Pairs published symbols with the inputs'. Each is paired once. */
struct pairing {
    struct aw_arena *arena;
    struct aw_table spelling_of; /* a published symbol -> its entry in the result */
    struct aw_table paired;      /* the inputs' symbols */
};

static void pair(struct pairing *pairing, const char *published, const char *symbol)
{
    const char **spelling = aw_named_get(&pairing->spelling_of, published);
    if (spelling != NULL && *spelling == NULL && symbol != NULL &&
        aw_set_add(&pairing->paired, pairing->arena, aw_bytes_of_text(symbol)))
        *spelling = symbol;
}

/* With no record of repairs, a name belongs to the first symbol that could have been given it. */
static void pair_by_name(struct pairing *pairing, struct leaves leaves)
{
    for (size_t i = 0; i < leaves.count; i++) {
        const struct aw_type *type = leaves.types[i];
        for (size_t j = 0; type->kind == AW_ENUM && j < type->count; j++) {
            if (!aw_is_strict_name(type->symbols[j]))
                pair(pairing, aw_escaped_name(pairing->arena, type->symbols[j]), type->symbols[j]);
        }
    }
    for (size_t i = 0; i < leaves.count; i++) {
        const struct aw_type *type = leaves.types[i];
        for (size_t j = 0; type->kind == AW_ENUM && j < type->count; j++)
            pair(pairing, type->symbols[j], type->symbols[j]);
        for (size_t j = 0; type->kind == AW_ENUM && j < type->count; j++)
            pair(pairing, aw_strict_name(pairing->arena, type->symbols[j]), type->symbols[j]);
    }
}

const struct aw_type *aw_symbols_unrepaired(struct aw_arena *arena, const struct aw_type *published,
                                            struct leaves leaves)
{
    if (published->kind != AW_ENUM)
        return published;
    const json_t *repairs = recorded_repairs(published);
    bool has_repairs = repairs != NULL;
    for (size_t i = 0; !has_repairs && i < leaves.count; i++)
        has_repairs = needs_repair(leaves.types[i]);
    if (!has_repairs)
        return published;

    struct aw_type *own = copy_enum(arena, published);
    struct pairing pairing = {.arena = arena};
    const char **names = published->symbols;
    for (size_t i = 0; i < own->count; i++)
        aw_named_put(&pairing.spelling_of, arena, names[i], &own->symbols[i]);
    for (size_t i = 0; i < own->count; i++)
        pair(&pairing, names[i], json_string_value(json_object_get(repairs, names[i])));
    if (repairs == NULL)
        pair_by_name(&pairing, leaves);
    for (size_t i = 0; i < own->count; i++) {
        pair(&pairing, names[i], names[i]);
        if (own->symbols[i] == NULL)
            return published; /* the record contradicts itself */
    }
    return own;
}

static const char *claim_repaired(struct aw_arena *arena, struct aw_table *taken,
                                  const char *symbol)
{
    const char *name = aw_strict_name(arena, symbol);
    if (aw_named_get(taken, name) != NULL)
        name = aw_escaped_name(arena, symbol);
    const char *stem = name;
    for (size_t suffix = FIRST_SUFFIX; !aw_set_add(taken, arena, aw_bytes_of_text(name)); suffix++)
        name = aw_arena_printf(arena, "%s_%zu", stem, suffix);
    return name;
}

static void record_repairs(struct aw_arena *arena, struct aw_type *strict)
{
    json_t *repairs = json_object();
    for (size_t i = 0; i < strict->count; i++) {
        const char *symbol = strict->unrepaired->symbols[i];
        if (strcmp(strict->symbols[i], symbol) != 0)
            json_object_set_new(repairs, strict->symbols[i], json_string(symbol));
    }
    json_t *properties = aw_properties_copy(arena, strict->properties);
    json_object_set_new(properties, AW_PROVENANCE_PROPERTY,
                        json_pack("{s:i, s:o}", "version", FORMAT_VERSION, "symbols", repairs));
    strict->properties = properties;
}

const struct aw_type *aw_symbols_repair(struct aw_arena *arena, const struct aw_type *type,
                                        const struct aw_type *published)
{
    if (type->kind != AW_ENUM || type == published)
        return type;
    struct aw_type *strict = copy_enum(arena, type);
    if (published == NULL)
        strict->properties = aw_properties_without(arena, type->properties, AW_PROVENANCE_PROPERTY);
    size_t kept = published != NULL ? published->count : 0;
    struct aw_table taken = {0};
    bool differs = false;
    for (size_t i = 0; i < type->count; i++) {
        const char *name = i < kept ? published->symbols[i] : type->symbols[i];
        if ((i < kept || aw_is_strict_name(name)) &&
            aw_set_add(&taken, arena, aw_bytes_of_text(name)))
            strict->symbols[i] = name;
    }
    for (size_t i = 0; i < type->count; i++) {
        if (strict->symbols[i] == NULL)
            strict->symbols[i] = claim_repaired(arena, &taken, type->symbols[i]);
        differs |= strcmp(strict->symbols[i], type->symbols[i]) != 0;
    }
    strict->unrepaired = differs ? type : NULL;
    if (differs && type->count > kept)
        record_repairs(arena, strict);
    return strict;
}
