/* Decides which branches an output path has, without looking inside them. */
#include "lib/reconcile/merger.h"

#include "lib/reconcile/strict.h"
#include "lib/reconcile/support.h"

static struct grouping one_group(struct aw_arena *arena, const struct slot *slot,
                                 const struct aw_type *leaf)
{
    struct group *group = aw_arena_allocate(arena, 1, sizeof *group);
    group->leaf = leaf;
    for (size_t i = 0; i < slot->shape_count; i++) {
        for (size_t j = 0; j < slot->shapes[i]->variant_count; j++)
            AW_PUSH(arena, group->variants, group->count, slot->shapes[i]->variants[j]);
    }
    return (struct grouping){group, 1};
}

static void add_leaves(struct leaves *leaves, struct aw_arena *arena, const struct variant *variant)
{
    for (size_t i = 0; i < variant->leaves.count; i++)
        aw_leaves_add(leaves, arena, variant->leaves.types[i]);
}

/* Finds the published branch that a variant continues. */
struct branch_finder {
    struct aw_arena *arena;
    struct grouping grouping;
    struct aw_table by_name;
    struct aw_table by_stem; /* filled when a name is first missed */
};

static const char *stem_key(struct aw_arena *arena, enum aw_kind kind, bool is_full,
                            const char *name, size_t length)
{
    return aw_arena_printf(arena, "%d %d %.*s", (int)kind, is_full, (int)length, name);
}

static void add_stem(struct branch_finder *finder, struct group *group, size_t suffix_length)
{
    const struct aw_type *type = group->published;
    for (int is_full = 0; is_full <= 1; is_full++) {
        const char *name = is_full ? type->name : aw_simple_name(type->name);
        const char *key =
            stem_key(finder->arena, type->kind, is_full, name, strlen(name) - suffix_length);
        if (aw_named_get(&finder->by_stem, key) == NULL)
            aw_named_put(&finder->by_stem, finder->arena, key, group);
    }
}

/* Enters the named branches under their full and simple names, and then under those less each
 * suffix that naming may have added. The first to have a name keeps it. */
static void index_stems(struct branch_finder *finder)
{
    struct group *groups = finder->grouping.groups;
    for (size_t i = 0; i < finder->grouping.count; i++) {
        if (groups[i].published->name != NULL)
            add_stem(finder, &groups[i], 0);
    }
    for (size_t i = 0; i < finder->grouping.count; i++) {
        const char *name = groups[i].published->name;
        const char *end = name != NULL ? name + strlen(name) : NULL;
        for (const char *at = end; at != name && strchr("_0123456789", *--at) != NULL;) {
            if (*at == '_')
                add_stem(finder, &groups[i], (size_t)(end - at));
        }
    }
}

/* The branch whose name was repaired, has a suffix, or is in another namespace. */
static struct group *find_renamed(struct branch_finder *finder, const struct aw_type *type)
{
    const char *wanted = aw_strict_full_name(finder->arena, type->name);
    struct group *found = aw_named_get(&finder->by_name, wanted);
    if (found == NULL && finder->by_stem.count == 0)
        index_stems(finder);
    for (int is_full = 1; found == NULL && is_full >= 0; is_full--) {
        const char *name = is_full ? wanted : aw_simple_name(wanted);
        found = aw_named_get(&finder->by_stem,
                             stem_key(finder->arena, type->kind, is_full, name, strlen(name)));
    }
    return found;
}

/* A number with no branch of its kind takes one that holds it, or else one that may grow. */
static struct group *find_number(const struct branch_finder *finder, const struct aw_type *type)
{
    struct group *found = NULL;
    for (enum aw_kind kind = AW_INT; kind <= AW_DOUBLE; kind++) {
        struct group *group = aw_named_get(&finder->by_name, aw_kind_name(kind));
        if (group == NULL || !aw_leaf_is_number(group->published))
            continue;
        if (aw_leaf_holds(group->published, type))
            return group;
        found = group;
    }
    return found;
}

static struct group *find_branch(struct branch_finder *finder, const struct aw_type *type)
{
    if (finder->grouping.count == 1)
        return finder->grouping.groups;
    struct group *group = aw_named_get(&finder->by_name, aw_type_branch_name(type));
    if (group != NULL)
        return group;
    if (type->name != NULL)
        return find_renamed(finder, type);
    return aw_leaf_is_number(type) ? find_number(finder, type) : NULL;
}

static bool can_join(const struct group *group, const struct variant *variant)
{
    if (aw_type_is_leaf(group->published))
        return aw_type_is_leaf(variant->type);
    bool is_second_of_subject =
        group->count > 0 && group->variants[group->count - 1]->subject == variant->subject;
    return group->published->kind == variant->type->kind && !is_second_of_subject;
}

static struct branch_finder index_published(struct aw_arena *arena, const struct aw_type *published)
{
    struct branch_finder finder = {.arena = arena};
    finder.grouping.groups =
        aw_arena_allocate(arena, aw_branch_count(published), sizeof *finder.grouping.groups);
    for (size_t i = 0; i < aw_branch_count(published); i++) {
        const struct aw_type *branch = aw_branch_at(published, i);
        if (branch->kind == AW_NULL)
            continue;
        struct group *group = &finder.grouping.groups[finder.grouping.count++];
        group->published = branch;
        if (aw_branch_count(published) > 1 || !aw_type_is_leaf(branch))
            aw_named_put(&finder.by_name, arena, aw_type_branch_name(branch), group);
    }
    return finder;
}

static bool holds_variant(const struct aw_type *published, const struct variant *variant)
{
    for (size_t i = 0; i < variant->leaves.count; i++) {
        if (!aw_leaf_holds(published, variant->leaves.types[i]))
            return false;
    }
    return true;
}

/* False if some leaf cannot grow, or would become a second branch of its kind. */
static bool grow_leaves(struct branch_finder *finder)
{
    for (size_t i = 0; i < finder->grouping.count; i++) {
        struct group *group = &finder->grouping.groups[i];
        if (!aw_type_is_leaf(group->published))
            continue;
        struct leaves leaves = {0};
        for (size_t j = 0; j < group->count; j++)
            add_leaves(&leaves, finder->arena, group->variants[j]);
        group->leaf = aw_leaf_grow(finder->arena, group->published, leaves);
        if (group->leaf == NULL)
            return false;
        if (group->leaf->kind != group->published->kind &&
            !aw_set_add(&finder->by_name, finder->arena,
                        aw_bytes_of_text(aw_kind_name(group->leaf->kind))))
            return false;
    }
    return true;
}

/* Keeps the published branches, grown if need be. False if they cannot take the inputs. `misfit`
 * is a shape that they do not hold as they are. */
static bool follow_published(struct aw_arena *arena, const struct slot *slot,
                             struct grouping *grouping, const struct shape **misfit)
{
    struct branch_finder finder = index_published(arena, slot->published);
    if (finder.grouping.count == 1 && aw_is_bare_string(finder.grouping.groups->published)) {
        *grouping = one_group(arena, slot, finder.grouping.groups->published);
        grouping->groups->published = grouping->groups->leaf;
        return true;
    }
    for (size_t i = 0; i < slot->shape_count; i++) {
        for (size_t j = 0; j < slot->shapes[i]->variant_count; j++) {
            const struct variant *variant = slot->shapes[i]->variants[j];
            struct group *group = find_branch(&finder, variant->type);
            if (group == NULL || !can_join(group, variant)) {
                *misfit = slot->shapes[i];
                return false;
            }
            if (*misfit == NULL && !holds_variant(group->published, variant))
                *misfit = slot->shapes[i];
            AW_PUSH(arena, group->variants, group->count, variant);
        }
    }
    *grouping = finder.grouping;
    return grow_leaves(&finder);
}

static bool must_be_identical(const struct shape *shape)
{
    return shape->variant_count > 1 || shape->variants[0]->recursive ||
           aw_type_is_leaf(shape->variants[0]->type);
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

static const struct aw_type *widen(struct aw_arena *arena, const struct slot *slot)
{
    struct leaves leaves = {0};
    for (size_t i = 0; i < slot->shape_count; i++) {
        for (size_t j = 0; j < slot->shapes[i]->variant_count; j++) {
            if (!aw_type_is_leaf(slot->shapes[i]->variants[j]->type))
                return NULL;
            add_leaves(&leaves, arena, slot->shapes[i]->variants[j]);
        }
    }
    return aw_leaves_widen(arena, leaves);
}

static bool decide_afresh(struct merger *merger, struct slot *slot, struct grouping *grouping)
{
    const struct shape *first = first_with_values(slot);
    *grouping = (struct grouping){0};
    if (first == NULL)
        return true;
    const struct shape *rival = find_conflict(merger, slot, first);
    if (rival == NULL) {
        *grouping = group_alike(merger->arena, slot, first);
        return true;
    }
    slot->widened = widen(merger->arena, slot);
    enum aw_conflict_policy policy = merger->detail->request.on_conflict;
    if (policy == AW_CONFLICT_FAIL)
        return aw_refuse_conflict(merger, slot, rival->conflicting ? rival : first, rival);
    const struct aw_type *leaf = aw_type_primitive(AW_STRING);
    if (policy == AW_CONFLICT_WIDEN && slot->widened != NULL) {
        leaf = slot->widened;
        slot->widened = NULL;
    }
    *grouping = one_group(merger->arena, slot, leaf);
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
        if (leaves.count == 0)
            return false;
        for (size_t j = 0; j < leaves.count; j++) {
            const struct aw_type *type = leaves.types[j];
            if (type->logical != AW_LOGICAL_DECIMAL && !aw_is_bare_string(type) &&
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
        has_decimal |= old->logical == AW_LOGICAL_DECIMAL;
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
        *grouping = one_group(merger->arena, slot, aw_type_primitive(AW_STRING));
        return true;
    }
    if (aw_value_branch_count(slot->published) > 1)
        return aw_refuse_reinterpreting(merger, slot, misfit);
    for (size_t i = 0; i < slot->shape_count; i++) {
        if (!holds_amounts(slot->shapes[i]))
            return aw_refuse_reinterpreting(merger, slot, slot->shapes[i]);
    }
    *grouping = one_group(merger->arena, slot, aw_value_branch(slot->published));
    grouping->groups->published = grouping->groups->leaf;
    return true;
}

static void continue_branch(struct branch_finder *finder, struct group *group, bool by_exact_name)
{
    if (group->leaf != NULL || group->published != NULL)
        return;
    const struct aw_type *type = group->variants[0]->type;
    struct group *old = by_exact_name || type->name == NULL
                            ? aw_named_get(&finder->by_name, aw_type_branch_name(type))
                            : find_renamed(finder, type);
    if (old != NULL && old->count == 0 && old->published->kind == type->kind) {
        old->count = group->count; /* so that no other takes it */
        group->published = old->published;
    }
}

/* Where the branches change, readers still resolve an old record, array or map to its successor.
 * So what is published inside it still holds. */
static void continue_branches(struct aw_arena *arena, const struct aw_type *published,
                              struct grouping grouping)
{
    struct branch_finder finder = index_published(arena, published);
    for (size_t i = 0; i < grouping.count; i++)
        continue_branch(&finder, &grouping.groups[i], true);
    for (size_t i = 0; i < grouping.count; i++)
        continue_branch(&finder, &grouping.groups[i], false);
}

bool aw_group_variants(struct merger *merger, struct slot *slot, struct grouping *grouping)
{
    if (slot->published == NULL)
        return decide_afresh(merger, slot, grouping);
    const struct shape *misfit = NULL;
    if (!follow_published(merger->arena, slot, grouping, &misfit)) {
        if (!decide_afresh(merger, slot, grouping))
            return false;
        if (would_reinterpret(slot->published, *grouping) &&
            !avoid_reinterpreting(merger, slot, misfit, grouping))
            return false;
        continue_branches(merger->arena, slot->published, *grouping);
    }
    if (misfit != NULL && merger->detail->request.on_conflict == AW_CONFLICT_FAIL)
        return aw_refuse_growth(merger, slot, misfit);
    return true;
}
