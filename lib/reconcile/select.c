#include "lib/reconcile/select.h"

#include "lib/avro/convert.h"
#include "lib/reconcile/support.h"

/* What the selection says of one path, in a tree of such paths. */
struct rule {
    const char *path;
    struct aw_table children;
    bool kept;        /* named by `fields` */
    bool keeps_below; /* `fields` names something inside it */
    bool dropped;
    const char *new_name;
    const struct aw_type *cast;
};

/* A field answers to the rules for each name that it has had. */
struct rules {
    struct rule **items;
    size_t count;
    struct rule sum;
};

struct selector {
    struct aw_arena *arena;
    const char *topic;
    struct aw_error *err;
};

static struct rule *rule_for(struct aw_arena *arena, struct rule *rule, const char *path,
                             bool keeping)
{
    for (const char *name = path;;) {
        struct aw_bytes key = {(const uint8_t *)name, strcspn(name, ".")};
        const char *end = name + key.size;
        struct rule *child = aw_table_get(&rule->children, key);
        if (child == NULL) {
            child = aw_arena_allocate(arena, 1, sizeof *child);
            child->path = aw_arena_copy_span(arena, path, (size_t)(end - path));
            aw_table_put(&rule->children, arena, key, child);
        }
        rule->keeps_below |= keeping;
        rule = child;
        if (*end == '\0')
            return rule;
        name = end + 1;
    }
}

static struct rule *gather_rules(struct aw_arena *arena, const struct aw_selection *selection)
{
    struct rule *top = aw_arena_allocate(arena, 1, sizeof *top);
    for (size_t i = 0; i < selection->field_count; i++)
        rule_for(arena, top, selection->fields[i], true)->kept = true;
    for (size_t i = 0; i < selection->drop_count; i++)
        rule_for(arena, top, selection->drops[i], false)->dropped = true;
    for (size_t i = 0; i < selection->rename_count; i++) {
        const struct aw_rename *rename = &selection->renames[i];
        rule_for(arena, top, rename->path, false)->new_name = rename->name;
    }
    for (size_t i = 0; i < selection->cast_count; i++)
        rule_for(arena, top, selection->casts[i].path, false)->cast = selection->casts[i].type;
    return top;
}

/* Of two renames or casts, the one for the newer name is added first, and wins. */
static void add_rule(struct aw_arena *arena, struct rules *rules, struct rule *rule)
{
    if (rule == NULL)
        return;
    AW_PUSH(arena, rules->items, rules->count, rule);
    struct rule *sum = &rules->sum;
    sum->kept |= rule->kept;
    sum->keeps_below |= rule->keeps_below;
    sum->dropped |= rule->dropped;
    sum->path = sum->path != NULL ? sum->path : rule->path;
    sum->new_name = sum->new_name != NULL ? sum->new_name : rule->new_name;
    sum->cast = sum->cast != NULL ? sum->cast : rule->cast;
}

static struct rules rules_for_strand(struct aw_arena *arena, const struct rules *parent,
                                     const struct strand *strand)
{
    struct rules rules = {.sum.kept = parent->sum.kept};
    for (size_t i = 0; i < parent->count; i++) {
        const struct aw_table *children = &parent->items[i]->children;
        add_rule(arena, &rules, aw_named_get(children, strand->own_name));
        for (size_t j = strand->former_name_count; j-- > 0;)
            add_rule(arena, &rules, aw_named_get(children, strand->former_names[j]));
    }
    return rules;
}

static bool has_rules_inside(const struct rules *rules)
{
    for (size_t i = 0; i < rules->count; i++) {
        if (rules->items[i]->children.count > 0)
            return true;
    }
    return false;
}

static bool check_names_differ(struct selector *selector, const struct variant *record,
                               const char *path)
{
    struct aw_table by_name = {0};
    for (size_t i = 0; i < record->strand_count; i++) {
        const struct strand *strand = &record->strands[i];
        const struct strand *other = aw_named_get(&by_name, strand->name);
        if (other != NULL) {
            aw_error_set(selector->err, AW_ERROR_USAGE,
                         "`rename` gives the fields `%s` and `%s` of %s the same name, `%s`",
                         aw_path_join(selector->arena, path, other->own_name),
                         aw_path_join(selector->arena, path, strand->own_name), selector->topic,
                         strand->name);
            aw_error_advise(selector->err, "choose another name, or rename or drop the other");
            return false;
        }
        aw_named_put(&by_name, selector->arena, strand->name, strand);
    }
    return true;
}

static const struct shape *select_shape(struct selector *selector, const struct shape *shape,
                                        const struct rules *rules);

static bool can_convert(const struct variant *variant, const struct aw_type *to)
{
    for (size_t i = 0; i < variant->leaves.count; i++) {
        if (aw_conversion_between(variant->leaves.types[i], to) != AW_CONVERSION_NONE)
            return true;
    }
    return false;
}

/* A cast that would make every record bad is refused. */
static const struct shape *cast_shape(struct selector *selector, const struct shape *shape,
                                      const struct rule *rule)
{
    bool can_work = aw_is_bare_string(rule->cast) || shape->variant_count == 0;
    for (size_t i = 0; i < shape->variant_count; i++)
        can_work |= can_convert(shape->variants[i], rule->cast);
    if (!can_work) {
        aw_error_set(selector->err, AW_ERROR_SCHEMA,
                     "field `%s` of %s is %s, and cannot be cast to %s", rule->path,
                     selector->topic, aw_type_text(selector->arena, aw_shape_newest(shape)->type),
                     aw_type_text(selector->arena, rule->cast));
        aw_error_advise(selector->err,
                        "cast it to string, which holds anything, or cast a field inside it");
        return NULL;
    }
    struct shape *cast = aw_shape_as_leaf(selector->arena, shape, rule->cast);
    cast->nullable = shape->nullable;
    cast->reshaped = true;
    cast->uncast = shape;
    return cast;
}

static bool select_strand(struct selector *selector, struct strand *strand,
                          const struct rules *rules)
{
    if (rules->sum.new_name != NULL) {
        strand->name = rules->sum.new_name;
        strand->renamed = true;
    }
    strand->shape = select_shape(selector, strand->shape, rules);
    if (strand->shape != NULL && rules->sum.cast != NULL)
        strand->shape = cast_shape(selector, strand->shape, &rules->sum);
    return strand->shape != NULL;
}

static bool select_fields(struct selector *selector, struct variant *record,
                          const struct rules *rules)
{
    struct aw_arena *arena = selector->arena;
    record->closed = rules->sum.keeps_below && !rules->sum.kept;
    record->by_own_name = (struct aw_table){0};
    struct strand *chosen = aw_arena_allocate(arena, record->strand_count, sizeof *chosen);
    size_t count = 0;
    for (size_t i = 0; i < record->strand_count; i++) {
        const struct strand *strand = &record->strands[i];
        struct rules own = rules_for_strand(arena, rules, strand);
        bool wanted = !own.sum.dropped && (!record->closed || own.sum.kept || own.sum.keeps_below);
        if (!wanted || own.sum.new_name != NULL)
            aw_strand_index(strand, &record->left_out, arena);
        if (!wanted)
            continue;
        chosen[count] = *strand;
        aw_strand_index(&chosen[count], &record->by_own_name, arena);
        if (!select_strand(selector, &chosen[count++], &own))
            return false;
    }
    record->strands = chosen;
    record->strand_count = count;
    return check_names_differ(selector, record, rules->sum.path);
}

static const struct variant *
select_variant(struct selector *selector, const struct variant *variant, const struct rules *rules)
{
    if (aw_type_is_leaf(variant->type))
        return variant;
    struct variant *copy = aw_arena_allocate(selector->arena, 1, sizeof *copy);
    *copy = *variant;
    copy->reshaped = true;
    copy->recursive = false; /* a cycle leads back to the original */
    if (variant->element == NULL)
        return select_fields(selector, copy, rules) ? copy : NULL;
    copy->element = select_shape(selector, variant->element, rules);
    return copy->element != NULL ? copy : NULL;
}

static const struct shape *select_shape(struct selector *selector, const struct shape *shape,
                                        const struct rules *rules)
{
    if (!has_rules_inside(rules))
        return shape;
    struct shape *copy = aw_arena_allocate(selector->arena, 1, sizeof *copy);
    *copy = *shape;
    copy->reshaped = true;
    copy->variants =
        aw_arena_allocate(selector->arena, shape->variant_count, sizeof *copy->variants);
    for (size_t i = 0; i < shape->variant_count; i++) {
        copy->variants[i] = select_variant(selector, shape->variants[i], rules);
        if (copy->variants[i] == NULL)
            return NULL;
    }
    return copy;
}

const struct shape *aw_select(struct aw_arena *arena, const struct shape *whole,
                              const struct aw_selection *selection, struct aw_error *err)
{
    struct selector selector = {arena, whole->subject->input->topic, err};
    struct rules rules = {.sum.path = ""};
    add_rule(arena, &rules, gather_rules(arena, selection));
    return select_shape(&selector, whole, &rules);
}
