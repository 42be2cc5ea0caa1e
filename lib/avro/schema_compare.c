/* Types are graphs, so they are compared as automata are: assume that a pair is identical, join
 * the two into one class, and queue the pairs of their parts. Each join happens once. */
#include "lib/avro/schema.h"

struct pair {
    const struct aw_type *a;
    const struct aw_type *b;
};

/* A class of types that are assumed identical. The root stands for it. */
struct kin {
    struct kin *parent;
};

struct comparison {
    struct aw_arena arena;
    struct aw_table kins; /* type -> struct kin */
    struct pair *pairs;
    size_t pair_count;
};

static const struct aw_type *unwrap(const struct aw_type *type)
{
    return type->kind == AW_UNION && type->count == 1 ? type->branches[0] : type;
}

static bool same_property(const struct aw_type *a, const struct aw_type *b, const char *key)
{
    const json_t *left = json_object_get(a->properties, key);
    const json_t *right = json_object_get(b->properties, key);
    return left == right || json_equal(left, right);
}

/* A `connect.name` that says more than the members of the type do. */
static const char *own_label(const struct aw_type *type)
{
    bool is_modelled = type->label != NULL && type->logical != AW_LOGICAL_NONE;
    return is_modelled ? NULL : aw_type_connect_name(type);
}

static bool same_apart_from_parts(const struct aw_type *a, const struct aw_type *b)
{
    if (a->kind != b->kind || a->logical != b->logical || a->precision != b->precision ||
        a->scale != b->scale || a->size != b->size || a->count != b->count)
        return false;
    if (a->logical == AW_LOGICAL_OTHER &&
        !(aw_same_name(a->logical_name, b->logical_name) && same_property(a, b, "precision") &&
          same_property(a, b, "scale")))
        return false;
    return aw_same_name(own_label(a), own_label(b));
}

static struct kin *kin_of(struct comparison *comparison, const struct aw_type *type)
{
    struct aw_bytes key = AW_BYTES_OF(type);
    struct kin *kin = aw_table_get(&comparison->kins, key);
    if (kin == NULL) {
        kin = aw_arena_allocate(&comparison->arena, 1, sizeof *kin);
        kin->parent = kin;
        aw_table_put(&comparison->kins, &comparison->arena, key, kin);
    }
    for (; kin->parent != kin; kin = kin->parent)
        kin->parent = kin->parent->parent;
    return kin;
}

static bool assume(struct comparison *comparison, const struct aw_type *a, const struct aw_type *b)
{
    a = unwrap(a);
    b = unwrap(b);
    if (a == b)
        return true;
    if (!same_apart_from_parts(a, b))
        return false;
    if (a->kind <= AW_FIXED)
        return true;
    struct kin *left = kin_of(comparison, a);
    struct kin *right = kin_of(comparison, b);
    if (left != right) {
        left->parent = right;
        AW_PUSH(&comparison->arena, comparison->pairs, comparison->pair_count,
                ((struct pair){a, b}));
    }
    return true;
}

static const char *part_name(const struct aw_type *type, size_t index)
{
    if (type->kind == AW_RECORD)
        return type->fields[index].name;
    if (type->kind == AW_ENUM)
        return type->symbols[index];
    bool is_optional = type->count == 2 &&
                       (type->branches[0]->kind == AW_NULL || type->branches[1]->kind == AW_NULL);
    const struct aw_type *branch = type->branches[index];
    return is_optional ? aw_kind_name(branch->kind) : aw_type_branch_name(branch);
}

static const struct aw_type *part_type(const struct aw_type *type, size_t index)
{
    if (type->kind == AW_ENUM)
        return aw_type_primitive(AW_NULL);
    return type->kind == AW_RECORD ? type->fields[index].type : type->branches[index];
}

/* Pairs fields, symbols or branches by name. */
static bool assume_parts(struct comparison *comparison, struct pair pair)
{
    size_t first = 0;
    for (;
         first < pair.a->count && aw_same_name(part_name(pair.a, first), part_name(pair.b, first));
         first++) {
        if (!assume(comparison, part_type(pair.a, first), part_type(pair.b, first)))
            return false;
    }
    struct aw_table by_name = {0};
    for (size_t i = first; i < pair.b->count; i++) {
        size_t *index = aw_arena_allocate(&comparison->arena, 1, sizeof *index);
        *index = i;
        aw_named_put(&by_name, &comparison->arena, part_name(pair.b, i), index);
    }
    for (size_t i = first; i < pair.a->count; i++) {
        const size_t *index = aw_named_get(&by_name, part_name(pair.a, i));
        if (index == NULL || !assume(comparison, part_type(pair.a, i), part_type(pair.b, *index)))
            return false;
    }
    return true;
}

bool aw_type_identical(const struct aw_type *a, const struct aw_type *b)
{
    struct comparison comparison = {0};
    bool identical = assume(&comparison, a, b);
    for (size_t i = 0; identical && i < comparison.pair_count; i++) {
        struct pair pair = comparison.pairs[i];
        if (pair.a->kind == AW_ARRAY || pair.a->kind == AW_MAP)
            identical = assume(&comparison, pair.a->element, pair.b->element);
        else
            identical = assume_parts(&comparison, pair);
    }
    aw_arena_free(&comparison.arena);
    return identical;
}
