/* Shapes are graphs, so a pair that is met again is taken to be identical. */
#include "lib/reconcile/shape.h"

#include "lib/reconcile/support.h"

struct pair {
    const struct variant *a;
    const struct variant *b;
};

struct comparison {
    struct aw_arena arena;
    struct aw_table met;
    struct pair *pairs;
    size_t pair_count;
};

static bool queue_variants(struct comparison *comparison, struct pair pair)
{
    if (pair.b == NULL || pair.a->type->kind != pair.b->type->kind)
        return false;
    if (aw_variant_is_scalar(pair.a) != aw_variant_is_scalar(pair.b))
        return false;
    if (aw_type_is_leaf(pair.a->type))
        return aw_type_identical(pair.a->type, pair.b->type);
    if (aw_set_add(&comparison->met, &comparison->arena, AW_BYTES_OF(pair)))
        AW_PUSH(&comparison->arena, comparison->pairs, comparison->pair_count, pair);
    return true;
}

static bool queue_shapes(struct comparison *comparison, const struct shape *a,
                         const struct shape *b)
{
    if (a->conflicting || b->conflicting || a->variant_count != b->variant_count)
        return false;
    if (a->variant_count == 1)
        return queue_variants(comparison, (struct pair){a->variants[0], b->variants[0]});
    struct aw_table by_name = {0};
    for (size_t i = 0; i < b->variant_count; i++) {
        aw_named_put(&by_name, &comparison->arena, aw_type_branch_name(b->variants[i]->type),
                     b->variants[i]);
    }
    for (size_t i = 0; i < a->variant_count; i++) {
        const char *name = aw_type_branch_name(a->variants[i]->type);
        if (!queue_variants(comparison,
                            (struct pair){a->variants[i], aw_named_get(&by_name, name)}))
            return false;
    }
    return true;
}

static bool queue_parts(struct comparison *comparison, struct pair pair)
{
    if (pair.a->element != NULL)
        return queue_shapes(comparison, pair.a->element, pair.b->element);
    if (pair.a->strand_count != pair.b->strand_count)
        return false;
    struct aw_table by_name = {0};
    for (size_t i = 0; i < pair.b->strand_count; i++) {
        const struct strand *strand = &pair.b->strands[i];
        aw_named_put(&by_name, &comparison->arena, strand->name, strand->shape);
    }
    for (size_t i = 0; i < pair.a->strand_count; i++) {
        const struct shape *other = aw_named_get(&by_name, pair.a->strands[i].name);
        if (other == NULL || !queue_shapes(comparison, pair.a->strands[i].shape, other))
            return false;
    }
    return true;
}

static bool finish(struct comparison *comparison, bool identical)
{
    for (size_t i = 0; identical && i < comparison->pair_count; i++)
        identical = queue_parts(comparison, comparison->pairs[i]);
    aw_arena_free(&comparison->arena);
    return identical;
}

bool aw_shapes_identical(const struct shape *a, const struct shape *b)
{
    struct comparison comparison = {0};
    return finish(&comparison, queue_shapes(&comparison, a, b));
}

bool aw_variants_identical(const struct variant *a, const struct variant *b)
{
    struct comparison comparison = {0};
    return finish(&comparison, queue_variants(&comparison, (struct pair){a, b}));
}
