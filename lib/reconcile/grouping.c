/* Decides which branches an output path has, without looking inside them. */
#include "lib/reconcile/following.h"
#include "lib/reconcile/support.h"
#include "lib/reconcile/symbols.h"

static bool must_be_identical(const struct shape *shape)
{
    return shape->variant_count > 1 || shape->variants[0]->recursive ||
           aw_variant_is_scalar(shape->variants[0]);
}

/* The first shape that holds more than null, or NULL. */
static const struct shape *first_with_values(const struct slot *slot)
{
    for (size_t i = 0; i < slot->shape_count; i++) {
        if (slot->shapes[i]->variant_count > 0)
            return slot->shapes[i];
    }
    return NULL;
}

/* A shape whose own versions conflict, else one that conflicts with `first`, else NULL. */
static const struct shape *find_conflict(struct merger *merger, const struct slot *slot,
                                         const struct shape *first)
{
    bool whole = false;
    for (size_t i = 0; i < slot->shape_count; i++) {
        if (slot->shapes[i]->conflicting)
            return slot->shapes[i];
        whole |= slot->shapes[i]->variant_count > 0 && must_be_identical(slot->shapes[i]);
    }
    for (size_t i = 0; i < slot->shape_count && !merger->known_identical; i++) {
        const struct shape *shape = slot->shapes[i];
        if (shape == first || shape->variant_count == 0)
            continue;
        if (whole ? !aw_shapes_identical(first, shape)
                  : shape->variants[0]->type->kind != first->variants[0]->type->kind)
            return shape;
    }
    merger->known_identical |= whole;
    return NULL;
}

static struct grouping group_alike(struct aw_arena *arena, const struct slot *slot,
                                   const struct shape *first)
{
    struct grouping grouping = {.count = first->variant_count};
    grouping.groups = aw_arena_allocate(arena, grouping.count, sizeof *grouping.groups);
    struct aw_table by_name = {0};
    for (size_t i = 0; i < grouping.count; i++) {
        const struct aw_type *type = first->variants[i]->type;
        grouping.groups[i].leaf = aw_type_is_leaf(type) ? type : NULL;
        if (grouping.count > 1)
            aw_named_put(&by_name, arena, aw_type_branch_name(type), &grouping.groups[i]);
    }
    for (size_t i = 0; i < slot->shape_count; i++) {
        for (size_t j = 0; j < slot->shapes[i]->variant_count; j++) {
            const struct variant *variant = slot->shapes[i]->variants[j];
            struct group *group = grouping.count > 1
                                      ? aw_named_get(&by_name, aw_type_branch_name(variant->type))
                                      : grouping.groups;
            AW_PUSH(arena, group->variants, group->count, variant);
        }
    }
    return grouping;
}

static const struct aw_type *widen_scalars(struct aw_arena *arena, const struct slot *slot)
{
    struct leaves leaves = {0};
    for (size_t i = 0; i < slot->shape_count; i++) {
        for (size_t j = 0; j < slot->shapes[i]->variant_count; j++) {
            if (!aw_variant_is_scalar(slot->shapes[i]->variants[j]))
                return NULL;
            aw_leaves_add_all(&leaves, arena, slot->shapes[i]->variants[j]->leaves);
        }
    }
    const struct aw_type *wide = aw_leaves_widen(arena, leaves);
    return wide != NULL && (aw_type_is_leaf(wide) || aw_holds_only_decimals(slot)) ? wide : NULL;
}

static bool branch_holds(const struct variant *branch, const struct variant *variant)
{
    if (aw_type_is_leaf(branch->type))
        return aw_type_is_leaf(variant->type) && aw_leaf_holds_all(branch->type, variant->leaves);
    return aw_variants_identical(branch, variant);
}

/* The named branches of a union match by full name; the name of a lone type does not count. */
static size_t find_holder(const struct shape *wide, const struct aw_table *by_name,
                          const struct shape *shape, const struct variant *variant)
{
    const struct variant **named = aw_named_get(by_name, aw_type_branch_name(variant->type));
    if (named != NULL && branch_holds(*named, variant))
        return (size_t)(named - wide->variants);
    if (shape->has_union && variant->type->name != NULL)
        return wide->variant_count;
    size_t index = 0;
    while (index < wide->variant_count && !branch_holds(wide->variants[index], variant))
        index++;
    return index;
}

/* The branches of `wide`, if each variant is among them. */
static bool group_among(struct aw_arena *arena, const struct slot *slot, const struct shape *wide,
                        struct grouping *grouping)
{
    struct group *groups = aw_arena_allocate(arena, wide->variant_count, sizeof *groups);
    struct aw_table by_name = {0};
    for (size_t i = 0; i < wide->variant_count; i++) {
        const struct aw_type *type = wide->variants[i]->type;
        groups[i].leaf = aw_type_is_leaf(type) ? type : NULL;
        aw_named_put(&by_name, arena, aw_type_branch_name(type), &wide->variants[i]);
    }
    for (size_t i = 0; i < slot->shape_count; i++) {
        for (size_t j = 0; j < slot->shapes[i]->variant_count; j++) {
            const struct variant *variant = slot->shapes[i]->variants[j];
            size_t index = find_holder(wide, &by_name, slot->shapes[i], variant);
            if (index == wide->variant_count)
                return false;
            struct group *group = &groups[index];
            if (group->leaf == NULL && group->count > 0 &&
                group->variants[group->count - 1]->subject == variant->subject)
                return false;
            AW_PUSH(arena, group->variants, group->count, variant);
        }
    }
    *grouping = (struct grouping){groups, wide->variant_count};
    return true;
}

static const struct aw_type *union_of(struct aw_arena *arena, const struct shape *shape)
{
    struct aw_type type = {.kind = AW_UNION};
    for (size_t i = 0; i < shape->variant_count; i++)
        AW_PUSH(arena, type.branches, type.count, shape->variants[i]->type);
    return aw_type_copy(arena, &type);
}

/* The type that holds every value exactly, and its branches; or NULL. */
static const struct aw_type *widen(struct aw_arena *arena, const struct slot *slot,
                                   struct grouping *grouping)
{
    size_t most = 2;
    for (size_t i = 0; i < slot->shape_count; i++) {
        if (!slot->shapes[i]->conflicting && slot->shapes[i]->variant_count > most)
            most = slot->shapes[i]->variant_count;
    }
    for (size_t i = 0; i < slot->shape_count; i++) {
        const struct shape *shape = slot->shapes[i];
        if (shape->variant_count == most && !shape->conflicting &&
            group_among(arena, slot, shape, grouping))
            return union_of(arena, shape);
    }
    const struct aw_type *wide = widen_scalars(arena, slot);
    if (wide != NULL)
        *grouping = aw_one_group(arena, slot, wide);
    return wide;
}

/* Debezium's decimal and Avro's big-decimal are stored differently, but mean the same. */
static bool holds_only_variable_decimals(const struct slot *slot)
{
    bool holds = aw_holds_only_decimals(slot);
    for (size_t i = 0; holds && i < slot->shape_count; i++) {
        for (size_t j = 0; j < slot->shapes[i]->variant_count; j++) {
            struct leaves leaves = slot->shapes[i]->variants[j]->leaves;
            holds &= leaves.count == 1 && aw_type_is_variable_decimal(leaves.types[0]);
        }
    }
    return holds;
}

static bool decide_afresh(struct merger *merger, struct slot *slot, struct grouping *grouping)
{
    const struct shape *first = first_with_values(slot);
    *grouping = (struct grouping){0};
    if (first == NULL)
        return true;
    if (holds_only_variable_decimals(slot)) {
        *grouping = aw_one_group(merger->arena, slot, first->variants[0]->type);
        return true;
    }
    const struct shape *rival = find_conflict(merger, slot, first);
    if (rival == NULL) {
        *grouping = group_alike(merger->arena, slot, first);
        return true;
    }
    slot->widened = widen(merger->arena, slot, grouping);
    enum aw_conflict_policy policy = merger->detail->request.on_conflict;
    if (policy == AW_CONFLICT_FAIL)
        return aw_refuse_conflict(merger, slot, rival->conflicting ? rival : first, rival);
    if (policy == AW_CONFLICT_WIDEN && slot->widened != NULL)
        slot->widened = NULL;
    else
        *grouping = aw_one_group(merger->arena, slot, aw_type_primitive(AW_STRING));
    return true;
}

/* A registry accepts local time in place of UTC, or a bare long in place of either, and readers
 * of the new version then take old values for what they are not. */
static bool would_reinterpret(const struct aw_type *published, struct grouping grouping)
{
    for (size_t i = 0; i < aw_branch_count(published); i++) {
        const struct aw_type *old = aw_branch_at(published, i);
        if (!aw_type_is_leaf(old) || !aw_leaf_has_unit(old))
            continue;
        for (size_t j = 0; j < grouping.count; j++) {
            const struct aw_type *leaf = grouping.groups[j].leaf;
            if (leaf != NULL && aw_kind_reads(leaf->kind, old->kind) &&
                !aw_type_identical(leaf, old))
                return true;
        }
    }
    return false;
}

static bool holds_amounts(const struct shape *shape)
{
    for (size_t i = 0; i < shape->variant_count; i++) {
        struct leaves leaves = shape->variants[i]->leaves;
        if (!aw_variant_is_scalar(shape->variants[i]))
            return false;
        for (size_t j = 0; j < leaves.count; j++) {
            const struct aw_type *type = leaves.types[j];
            if (!aw_type_is_decimal(type) && !aw_is_bare_string(type) &&
                !(aw_leaf_is_number(type) && !aw_leaf_has_unit(type)))
                return false;
        }
    }
    return true;
}

/* A reader of strings takes a decimal's bytes for text, and every level allows that. */
static bool string_misreads(const struct aw_type *published)
{
    bool has_decimal = false;
    for (size_t i = 0; i < aw_branch_count(published); i++) {
        const struct aw_type *old = aw_branch_at(published, i);
        if (old->kind != AW_NULL && !aw_kind_reads(AW_STRING, old->kind))
            return false;
        has_decimal |= aw_type_is_decimal(old);
    }
    return has_decimal;
}

/* Offers text, for the registry to judge by its level. Where it could not, a decimal stays, and
 * values convert exactly or are bad. */
static bool avoid_reinterpreting(struct merger *merger, struct slot *slot,
                                 const struct shape *misfit, struct grouping *grouping)
{
    slot->widened = NULL;
    if (!string_misreads(slot->published)) {
        *grouping = aw_one_group(merger->arena, slot, aw_type_primitive(AW_STRING));
        return true;
    }
    if (aw_value_branch_count(slot->published) > 1)
        return aw_refuse_reinterpreting(merger, slot, misfit);
    for (size_t i = 0; i < slot->shape_count; i++) {
        if (!holds_amounts(slot->shapes[i]))
            return aw_refuse_reinterpreting(merger, slot, slot->shapes[i]);
    }
    *grouping = aw_one_group(merger->arena, slot, aw_value_branch(slot->published));
    grouping->groups->published = grouping->groups->leaf;
    return true;
}

static bool decide(struct merger *merger, struct slot *slot, struct grouping *grouping)
{
    if (slot->published == NULL)
        return decide_afresh(merger, slot, grouping);
    const struct shape *misfit = NULL;
    if (!aw_follow_published(merger->arena, slot, grouping, &misfit)) {
        if (!decide_afresh(merger, slot, grouping))
            return false;
        if (would_reinterpret(slot->published, *grouping) &&
            !avoid_reinterpreting(merger, slot, misfit, grouping))
            return false;
        aw_continue_branches(merger->arena, slot->published, *grouping);
    }
    if (misfit != NULL && merger->detail->request.on_conflict == AW_CONFLICT_FAIL)
        return aw_refuse_growth(merger, slot, misfit);
    return true;
}

/* What was decided for some leaves. */
struct decision {
    struct grouping grouping;
    const struct aw_type *widened;
};

/* An enum can be long, and used by thousands of fields. Gives the key under which to remember the
 * decision for a slot of leaves with one, or an empty key. */
static struct aw_bytes decision_key(struct aw_arena *arena, const struct slot *slot)
{
    bool has_enum = false;
    for (size_t i = 0; i < slot->shape_count; i++) {
        for (size_t j = 0; j < slot->shapes[i]->variant_count; j++) {
            if (!aw_type_is_leaf(slot->shapes[i]->variants[j]->type))
                return (struct aw_bytes){0};
            has_enum |= slot->shapes[i]->variants[j]->type->kind == AW_ENUM;
        }
    }
    uintptr_t *parts = NULL;
    size_t count = 0;
    for (size_t i = 0; has_enum && i < slot->shape_count; i++) {
        const struct shape *shape = slot->shapes[i];
        AW_PUSH(arena, parts, count, shape->conflicting + 2U * shape->has_union);
        for (size_t j = 0; j < shape->variant_count; j++)
            AW_PUSH(arena, parts, count, (uintptr_t)shape->variants[j]);
    }
    for (size_t i = 0; has_enum && slot->published != NULL && i < aw_branch_count(slot->published);
         i++)
        AW_PUSH(arena, parts, count, (uintptr_t)aw_branch_at(slot->published, i));
    return (struct aw_bytes){(const uint8_t *)parts, count * sizeof *parts};
}

bool aw_group_variants(struct merger *merger, struct slot *slot, struct grouping *grouping)
{
    struct aw_bytes key = decision_key(merger->arena, slot);
    struct decision *decision = key.size > 0 ? aw_table_get(&merger->decisions, key) : NULL;
    if (decision != NULL) {
        *grouping = decision->grouping;
        slot->widened = decision->widened;
        return true;
    }
    if (!decide(merger, slot, grouping))
        return false;
    for (size_t i = 0; i < grouping->count; i++) {
        struct group *group = &grouping->groups[i];
        if (group->leaf != NULL)
            group->leaf = aw_symbols_repair(merger->arena, group->leaf, group->published);
    }
    if (key.size > 0) {
        decision = aw_arena_allocate(merger->arena, 1, sizeof *decision);
        *decision = (struct decision){*grouping, slot->widened};
        aw_table_put(&merger->decisions, merger->arena, key, decision);
    }
    return true;
}
