#include "lib/reconcile/changes.h"

#include "lib/reconcile/leaf.h"
#include "lib/reconcile/support.h"

struct differ {
    struct aw_arena arena;
    struct aw_table met;      /* pairs of records: a change in a shared type is listed once */
    struct aw_table verdicts; /* pairs of enums -> what classify_leaves gave */
    json_t *changes;
};

struct change {
    const char *kind;
    const char *path;
    const char *from;
    const char *to;
    bool backward;
};

/* A field and its types, which also stand for a change of their elements. */
struct place {
    const char *path;
    const struct aw_type *old;
    const struct aw_type *now;
};

static void add(struct differ *differ, struct change change)
{
    const char *place = *change.path != '\0' ? aw_arena_printf(&differ->arena, "`%s`", change.path)
                                             : "the top level";
    json_t *message = NULL;
    if (change.from == NULL)
        message = json_sprintf("%s is added as %s", place, change.to);
    else if (change.to == NULL)
        message = json_sprintf("%s is removed", place);
    else if (strcmp(change.kind, "renamed") == 0)
        message =
            json_sprintf("the type of %s is renamed from %s to %s", place, change.from, change.to);
    else
        message = json_sprintf("%s changes from %s to %s", place, change.from, change.to);
    json_array_append_new(differ->changes,
                          json_pack("{s:s, s:s, s:s?, s:s?, s:b, s:o}", "kind", change.kind, "path",
                                    change.path, "from", change.from, "to", change.to, "backward",
                                    change.backward, "message", message));
}

static void compare_types(struct differ *differ, struct place place, const struct aw_type *old,
                          const struct aw_type *now);

static void compare_fields(struct differ *differ, const char *path, const struct aw_type *old,
                           const struct aw_type *now)
{
    struct aw_arena *arena = &differ->arena;
    const struct aw_type *pair[] = {old, now};
    if (!aw_set_add(&differ->met, arena, AW_BYTES_OF(pair)))
        return;
    struct aw_table unmatched = {0};
    for (size_t i = 0; i < old->count; i++)
        aw_named_put(&unmatched, arena, old->fields[i].name, old->fields[i].type);
    for (size_t i = 0; i < now->count; i++) {
        const struct aw_field *field = &now->fields[i];
        const char *inner = aw_path_join(arena, path, field->name);
        const struct aw_type *before = aw_named_get(&unmatched, field->name);
        aw_named_put(&unmatched, arena, field->name, NULL);
        if (before != NULL)
            compare_types(differ, (struct place){inner, before, field->type}, before, field->type);
        else
            add(differ, (struct change){"added", inner, NULL, aw_type_text(arena, field->type),
                                        field->default_value != NULL});
    }
    for (size_t i = 0; i < old->count; i++) {
        const struct aw_field *field = &old->fields[i];
        if (aw_named_get(&unmatched, field->name) != NULL)
            add(differ, (struct change){"removed", aw_path_join(arena, path, field->name),
                                        aw_type_text(arena, field->type), NULL, true});
    }
}

static bool same_simple_name(const struct aw_type *a, const struct aw_type *b)
{
    return a->name == NULL || strcmp(aw_simple_name(a->name), aw_simple_name(b->name)) == 0;
}

/* Whether Avro resolves the old branch to the new one, whatever is inside them. */
static bool resolves(const struct aw_type *old, const struct aw_type *now)
{
    return aw_kind_reads(now->kind, old->kind) && old->size == now->size &&
           same_simple_name(old, now) && (old->kind != AW_ENUM || aw_leaf_holds(now, old));
}

static bool all_resolve(const struct aw_type *old, const struct aw_type *now)
{
    for (size_t i = 0; i < aw_branch_count(old); i++) {
        size_t j = 0;
        while (j < aw_branch_count(now) && !resolves(aw_branch_at(old, i), aw_branch_at(now, j)))
            j++;
        if (j == aw_branch_count(now))
            return false;
    }
    return true;
}

static const struct aw_type **value_branches(struct aw_arena *arena, const struct aw_type *type)
{
    const struct aw_type **branches =
        aw_arena_allocate(arena, aw_branch_count(type), sizeof *branches);
    for (size_t i = 0, count = 0; i < aw_branch_count(type); i++) {
        if (aw_branch_at(type, i)->kind != AW_NULL)
            branches[count++] = aw_branch_at(type, i);
    }
    return branches;
}

/* The kind of change, or "". */
static const char *classify_leaves(const struct aw_type *old, const struct aw_type *now)
{
    if (aw_type_identical(old, now))
        return "";
    if (!aw_leaf_holds(now, old) || !resolves(old, now))
        return "retyped";
    return old->kind == AW_ENUM ? "symbols" : "promoted";
}

static const char *classify_branch(struct differ *differ, const struct aw_type *old,
                                   const struct aw_type *now)
{
    if (!aw_type_is_leaf(old) || !aw_type_is_leaf(now))
        return old->kind == now->kind ? "" : "retyped";
    if (old->kind != AW_ENUM)
        return classify_leaves(old, now);
    const struct aw_type *pair[] = {old, now};
    const char *kind = aw_table_get(&differ->verdicts, AW_BYTES_OF(pair));
    if (kind == NULL) {
        kind = classify_leaves(old, now);
        aw_table_put(&differ->verdicts, &differ->arena, AW_BYTES_OF(pair), (void *)kind);
    }
    return kind;
}

/* The kind of change at this level, or NULL. Branches that continue keep their order, and come
 * before any that are new. */
static const char *classify(struct differ *differ, const struct aw_type **old,
                            const struct aw_type **now, size_t old_count, size_t count)
{
    if (count < old_count || (old_count == 0 && count > 0))
        return "retyped";
    const char *kind = count > old_count ? "promoted" : NULL;
    for (size_t i = 0; i < old_count; i++) {
        const char *own = classify_branch(differ, old[i], now[i]);
        if (strcmp(own, "retyped") == 0)
            return own;
        kind = *own != '\0' ? own : kind;
    }
    return kind;
}

static void compare_branches(struct differ *differ, struct place place, const struct aw_type *old,
                             const struct aw_type *now)
{
    if (old->kind == now->kind && !aw_same_name(old->name, now->name))
        add(differ, (struct change){"renamed", place.path, old->name, now->name,
                                    same_simple_name(old, now)});
    if (old->kind == AW_RECORD)
        compare_fields(differ, place.path, old, now);
    else if (old->element != NULL)
        compare_types(differ, place, old->element, now->element);
}

static void compare_types(struct differ *differ, struct place place, const struct aw_type *old,
                          const struct aw_type *now)
{
    struct aw_arena *arena = &differ->arena;
    const struct aw_type **old_branches = value_branches(arena, old);
    const struct aw_type **now_branches = value_branches(arena, now);
    size_t count = aw_value_branch_count(old);
    const char *kind =
        classify(differ, old_branches, now_branches, count, aw_value_branch_count(now));
    bool retyped = aw_same_name(kind, "retyped");
    if (kind == NULL && aw_holds_null(old) != aw_holds_null(now))
        kind = "nullable";
    if (kind != NULL)
        add(differ,
            (struct change){kind, place.path, aw_type_text(arena, place.old),
                            aw_type_text(arena, place.now), !retyped || all_resolve(old, now)});
    for (size_t i = 0; !retyped && i < count; i++)
        compare_branches(differ, place, old_branches[i], now_branches[i]);
}

json_t *aw_list_changes(const struct aw_type *published, const struct aw_type *output)
{
    struct differ differ = {.changes = json_array()};
    if (published != NULL)
        compare_types(&differ, (struct place){"", published, output}, published, output);
    aw_arena_free(&differ.arena);
    return differ.changes;
}
