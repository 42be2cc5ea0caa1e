#include "lib/reconcile/following.h"

#include "lib/reconcile/strict.h"
#include "lib/reconcile/support.h"
#include "lib/reconcile/symbols.h"

struct grouping aw_one_group(struct aw_arena *arena, const struct slot *slot,
                             const struct aw_type *scalar)
{
    struct group *group = aw_arena_allocate(arena, 1, sizeof *group);
    group->leaf = aw_type_is_leaf(scalar) ? scalar : NULL;
    for (size_t i = 0; i < slot->shape_count; i++) {
        for (size_t j = 0; j < slot->shapes[i]->variant_count; j++) {
            /* Debezium's decimal is merged as the record that it is, and leaves convert to that. */
            const struct variant *variant = slot->shapes[i]->variants[j];
            if (group->leaf != NULL || variant->type->kind == AW_RECORD)
                AW_PUSH(arena, group->variants, group->count, variant);
        }
    }
    return (struct grouping){group, 1};
}

bool aw_holds_only_decimals(const struct slot *slot)
{
    for (size_t i = 0; i < slot->shape_count; i++) {
        const struct shape *shape = slot->shapes[i];
        for (size_t j = 0; j < shape->variant_count; j++) {
            const struct variant *variant = shape->variants[j];
            if (shape->has_union || !aw_variant_is_scalar(variant))
                return false;
            for (size_t k = 0; k < variant->leaves.count; k++) {
                if (!aw_type_is_decimal(variant->leaves.types[k]))
                    return false;
            }
        }
    }
    return true;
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

/* The branch for a type that has none of its own name. */
static struct group *find_similar(struct branch_finder *finder, const struct aw_type *type)
{
    if (type->name != NULL)
        return find_renamed(finder, type);
    return aw_leaf_is_number(type) ? find_number(finder, type) : NULL;
}

static struct group *find_branch(struct branch_finder *finder, const struct aw_type *type)
{
    if (finder->grouping.count == 1)
        return finder->grouping.groups;
    struct group *group = aw_named_get(&finder->by_name, aw_type_branch_name(type));
    return group != NULL ? group : find_similar(finder, type);
}

static bool can_join(const struct group *group, const struct variant *variant)
{
    if (aw_type_is_leaf(group->published))
        return aw_variant_is_scalar(variant);
    bool is_second_of_subject =
        group->count > 0 && group->variants[group->count - 1]->subject == variant->subject;
    return group->published->kind == variant->type->kind && !is_second_of_subject;
}

static struct branch_finder index_published(struct aw_arena *arena, const struct aw_type *published,
                                            size_t room_to_add)
{
    struct branch_finder finder = {.arena = arena};
    finder.grouping.groups = aw_arena_allocate(arena, aw_branch_count(published) + room_to_add,
                                               sizeof *finder.grouping.groups);
    for (size_t i = 0; i < aw_branch_count(published); i++) {
        const struct aw_type *branch = aw_branch_at(published, i);
        if (branch->kind == AW_NULL)
            continue;
        struct group *group = &finder.grouping.groups[finder.grouping.count++];
        group->published = branch;
        if (aw_branch_count(published) + room_to_add > 1 || !aw_type_is_leaf(branch))
            aw_named_put(&finder.by_name, arena, aw_type_branch_name(branch), group);
    }
    return finder;
}

static const struct shape *shape_of(const struct slot *slot, const struct variant *variant)
{
    size_t index = 0;
    while (slot->shapes[index]->subject != variant->subject)
        index++;
    return slot->shapes[index];
}

/* False if the leaf cannot grow, or would become a second branch of its kind. */
static bool grow_leaf(struct branch_finder *finder, const struct slot *slot, struct group *group,
                      const struct shape **misfit)
{
    struct aw_arena *arena = finder->arena;
    struct leaves leaves = {0};
    for (size_t i = 0; i < group->count; i++)
        aw_leaves_add_all(&leaves, arena, group->variants[i]->leaves);
    const struct aw_type *old = aw_symbols_unrepaired(arena, group->published, leaves);
    for (size_t i = 0; *misfit == NULL && i < group->count; i++) {
        if (!aw_leaf_holds_all(old, group->variants[i]->leaves))
            *misfit = shape_of(slot, group->variants[i]);
    }
    group->leaf = aw_leaf_grow(arena, old, leaves);
    return group->leaf != NULL &&
           (group->leaf->kind == old->kind ||
            aw_set_add(&finder->by_name, arena, aw_bytes_of_text(aw_kind_name(group->leaf->kind))));
}

static bool fill_branches(struct branch_finder *finder, const struct slot *slot,
                          const struct shape **misfit)
{
    for (size_t i = 0; i < slot->shape_count; i++) {
        for (size_t j = 0; j < slot->shapes[i]->variant_count; j++) {
            const struct variant *variant = slot->shapes[i]->variants[j];
            struct group *group = find_branch(finder, variant->type);
            if (group == NULL || !can_join(group, variant)) {
                *misfit = slot->shapes[i];
                return false;
            }
            AW_PUSH(finder->arena, group->variants, group->count, variant);
        }
    }
    for (size_t i = 0; i < finder->grouping.count; i++) {
        struct group *group = &finder->grouping.groups[i];
        if (aw_type_is_leaf(group->published) && !grow_leaf(finder, slot, group, misfit))
            return false;
    }
    return true;
}

/* Adds the branches of `wider` that are not published, as if they were. False unless it has all
 * that are. */
static bool add_branches(struct branch_finder *finder, const struct shape *wider)
{
    struct grouping *grouping = &finder->grouping;
    bool *is_kept = aw_arena_allocate(finder->arena, grouping->count, sizeof *is_kept);
    struct leaves added = {0};
    for (int by_name = 1; by_name >= 0; by_name--) {
        for (size_t i = 0; i < wider->variant_count; i++) {
            const struct aw_type *type = wider->variants[i]->type;
            struct group *group = aw_named_get(&finder->by_name, aw_type_branch_name(type));
            if ((group != NULL) != by_name)
                continue;
            group = by_name ? group : find_similar(finder, type);
            if (group != NULL && !is_kept[group - grouping->groups])
                is_kept[group - grouping->groups] = true;
            else
                AW_PUSH(finder->arena, added.types, added.count, type);
        }
    }
    if (added.count + grouping->count != wider->variant_count)
        return false;
    for (size_t i = 0; i < added.count; i++) {
        const char *name = aw_type_branch_name(added.types[i]);
        if (aw_named_get(&finder->by_name, name) != NULL)
            return false;
        grouping->groups[grouping->count].published = added.types[i];
        aw_named_put(&finder->by_name, finder->arena, name, &grouping->groups[grouping->count++]);
    }
    return true;
}

/* A type that gains branches is a promotion. The input with the most says which there are. */
static bool grow_union(struct aw_arena *arena, const struct slot *slot, struct grouping *grouping)
{
    size_t old_count = aw_value_branch_count(slot->published);
    const struct shape *wider = NULL;
    for (size_t i = 0; i < slot->shape_count; i++) {
        const struct shape *shape = slot->shapes[i];
        if (!shape->conflicting &&
            shape->variant_count > (wider != NULL ? wider->variant_count : old_count))
            wider = shape;
    }
    if (wider == NULL || old_count == 0)
        return false;
    struct branch_finder finder = index_published(arena, slot->published, wider->variant_count);
    const struct shape *misfit = NULL;
    if (!add_branches(&finder, wider) || !fill_branches(&finder, slot, &misfit))
        return false;
    *grouping = finder.grouping;
    for (size_t i = old_count; i < grouping->count; i++)
        grouping->groups[i].published = NULL;
    return true;
}

bool aw_follow_published(struct aw_arena *arena, const struct slot *slot, struct grouping *grouping,
                         const struct shape **misfit)
{
    const struct aw_type *only =
        aw_value_branch_count(slot->published) == 1 ? aw_value_branch(slot->published) : NULL;
    if (only != NULL && (aw_is_bare_string(only) ||
                         (aw_type_is_decimal_record(only) && aw_holds_only_decimals(slot)))) {
        *grouping = aw_one_group(arena, slot, only);
        grouping->groups->published = only;
        return true;
    }
    struct branch_finder finder = index_published(arena, slot->published, 0);
    *grouping = finder.grouping;
    return fill_branches(&finder, slot, misfit) || grow_union(arena, slot, grouping);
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

void aw_continue_branches(struct aw_arena *arena, const struct aw_type *published,
                          struct grouping grouping)
{
    struct branch_finder finder = index_published(arena, published, 0);
    for (size_t i = 0; i < grouping.count; i++)
        continue_branch(&finder, &grouping.groups[i], true);
    for (size_t i = 0; i < grouping.count; i++)
        continue_branch(&finder, &grouping.groups[i], false);
}
