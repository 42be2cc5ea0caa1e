/* Folds the versions of one subject into shapes. */
#include "lib/reconcile/shape.h"

#include "lib/reconcile/aliases.h"
#include "lib/reconcile/lineage.h"
#include "lib/reconcile/strict.h"
#include "lib/reconcile/support.h"

/* Recursive types whose cycles differ in length between versions multiply. */
enum {
    MOST_STRANDS = 4 * AW_SCHEMA_MAX_FIELDS
};

/* One version's type for a variant. Without padding, as a list of these is a table's key. */
struct use {
    size_t writer;
    const struct aw_type *type;
};

struct uses {
    struct use *items;
    size_t count;
};

/* A record in Tarjan's search for cycles. */
struct visit {
    struct variant variant;
    size_t order;
    struct visit *below; /* on the stack */
    bool on_stack;
};

struct folder {
    struct aw_arena *arena;
    struct aw_arena scratch;
    const struct subject *subject;
    struct aw_table records; /* uses -> struct visit */
    struct aw_table leaves;  /* uses -> struct variant */
    struct aw_table renamed; /* struct aw_field -> struct later_names */
    struct visit *stack;
    size_t earliest_reached;
    size_t depth;
    size_t strand_count;
};

static struct shape *fold_members(struct folder *folder, struct member *members, size_t count);

/* A field that the job's `aliases` rename gets its later names as aliases. */
static struct label label_field(struct folder *folder, const struct aw_field *field)
{
    const struct later_names *later = aw_table_get(&folder->renamed, AW_BYTES_OF(field));
    if (later == NULL)
        return (struct label){field->name, field->aliases, field->alias_count};
    struct label label = {.name = field->name};
    for (size_t i = 0; i < later->count; i++)
        AW_PUSH(&folder->scratch, label.aliases, label.alias_count, later->names[i]);
    for (size_t i = 0; i < field->alias_count; i++)
        AW_PUSH(&folder->scratch, label.aliases, label.alias_count, field->aliases[i]);
    return label;
}

static const size_t *label_fields(struct folder *folder, struct lineage *lineage,
                                  const struct aw_type *record)
{
    struct label *labels = aw_arena_allocate(&folder->scratch, record->count, sizeof *labels);
    for (size_t i = 0; i < record->count; i++)
        labels[i] = label_field(folder, &record->fields[i]);
    return aw_lineage_add(lineage, &folder->scratch, labels, record->count);
}

static void settle_absences(struct strand *strand, struct uses records)
{
    const struct shape *shape = strand->shape;
    if (shape->member_count == records.count)
        return;
    for (size_t i = shape->member_count; i-- > 0 && strand->default_from == NULL;) {
        if (aw_default_fits(shape->members[i].type, shape->members[i].field->default_value))
            strand->default_from = &shape->members[i];
    }
    for (size_t i = records.count; i-- > 0 && !strand->lacking;) {
        size_t writer = records.items[i].writer;
        if (aw_strand_default(strand, writer) != NULL)
            break;
        strand->lacking = aw_shape_member(shape, writer) == NULL;
    }
}

/* A pattern's topics must agree on a name, though the producers of some have yet to rename it. */
static const char *newest_name(struct folder *folder, const struct aw_field *field,
                               const struct lineage *lineage, struct aw_table *taken)
{
    const struct later_names *later = aw_table_get(&folder->renamed, AW_BYTES_OF(field));
    if (later == NULL || folder->subject->input->pattern == NULL)
        return field->name;
    const char *name = later->names[later->count - 1];
    bool is_free = aw_named_get(&lineage->by_name, name) == NULL &&
                   aw_set_add(taken, &folder->scratch, aw_bytes_of_text(name));
    return is_free ? name : field->name;
}

/* A former name that another field has now belongs to that field. */
static void name_strand(struct folder *folder, struct strand *strand, const struct lineage *lineage,
                        struct aw_table *taken)
{
    const struct shape *shape = strand->shape;
    const struct aw_field *newest = aw_shape_newest(shape)->field;
    strand->name = strand->own_name = newest_name(folder, newest, lineage, taken);
    for (size_t i = 0; i + 1 < shape->member_count; i++) {
        const char *name = shape->members[i].field->name;
        if (strcmp(name, shape->members[i + 1].field->name) != 0 &&
            aw_named_get(&lineage->by_name, name) == NULL)
            AW_PUSH(folder->arena, strand->former_names, strand->former_name_count, name);
    }
    if (strand->name != newest->name)
        AW_PUSH(folder->arena, strand->former_names, strand->former_name_count, newest->name);
}

/* The versions of one field. */
struct bundle {
    struct member *members;
    size_t count;
    size_t capacity;
};

/* Returns a bundle for each line, in order of first appearance. */
static struct bundle **bundle_fields(struct folder *folder, struct uses records,
                                     struct lineage *lineage)
{
    const size_t **lines = aw_arena_allocate(&folder->scratch, records.count, sizeof *lines);
    for (size_t i = records.count; i-- > 0;)
        lines[i] = label_fields(folder, lineage, records.items[i].type);

    struct bundle *by_line =
        aw_arena_allocate(&folder->scratch, lineage->line_count, sizeof *by_line);
    for (size_t i = 0; i < records.count; i++) {
        for (size_t j = 0; j < records.items[i].type->count; j++)
            by_line[lines[i][j]].capacity++;
    }
    struct bundle **ordered = NULL;
    size_t ordered_count = 0;
    for (size_t i = 0; i < records.count; i++) {
        for (size_t j = 0; j < records.items[i].type->count; j++) {
            struct bundle *bundle = &by_line[lines[i][j]];
            if (bundle->count == 0) {
                bundle->members =
                    aw_arena_allocate(folder->arena, bundle->capacity, sizeof *bundle->members);
                AW_PUSH(&folder->scratch, ordered, ordered_count, bundle);
            }
            const struct aw_field *field = &records.items[i].type->fields[j];
            bundle->members[bundle->count++] = (struct member){.writer = records.items[i].writer,
                                                               .type = field->type,
                                                               .field = field,
                                                               .position = (int)j};
        }
    }
    return ordered;
}

static bool fold_fields(struct folder *folder, struct variant *variant, struct uses records)
{
    struct lineage lineage = {0};
    struct aw_table later_names = {0};
    struct bundle **bundles = bundle_fields(folder, records, &lineage);
    folder->strand_count += lineage.line_count;
    if (folder->strand_count > MOST_STRANDS)
        return false;
    struct strand *strands = aw_arena_allocate(folder->arena, lineage.line_count, sizeof *strands);
    variant->strands = strands;
    variant->strand_count = lineage.line_count;
    for (size_t i = 0; bundles != NULL && i < lineage.line_count; i++) {
        strands[i].shape = fold_members(folder, bundles[i]->members, bundles[i]->count);
        if (strands[i].shape == NULL)
            return false;
        name_strand(folder, &strands[i], &lineage, &later_names);
        aw_strand_index(&strands[i], &variant->by_own_name, folder->arena);
        settle_absences(&strands[i], records);
    }
    return true;
}

static void reach(struct folder *folder, size_t order)
{
    if (order < folder->earliest_reached)
        folder->earliest_reached = order;
}

static void note_versions(struct folder *folder, struct variant *variant, struct uses uses)
{
    bool is_scalar = true;
    for (size_t i = 0; i < uses.count; i++) {
        if (i == 0 || uses.items[i].type != uses.items[i - 1].type)
            AW_PUSH(folder->arena, variant->versions, variant->version_count, uses.items[i].type);
        is_scalar &= aw_type_is_scalar(uses.items[i].type);
    }
    for (size_t i = 0; is_scalar && i < variant->version_count; i++)
        aw_leaves_add(&variant->leaves, folder->arena, variant->versions[i]);
}

static const struct variant *fold_records(struct folder *folder, struct uses records)
{
    struct aw_bytes key = {(const uint8_t *)records.items, records.count * sizeof *records.items};
    struct visit *visit = aw_table_get(&folder->records, key);
    if (visit != NULL) {
        if (visit->on_stack)
            reach(folder, visit->order);
        return &visit->variant;
    }
    visit = aw_arena_allocate(folder->arena, 1, sizeof *visit);
    *visit = (struct visit){
        .variant = {.subject = folder->subject, .type = records.items[records.count - 1].type},
        .order = folder->records.count,
        .below = folder->stack,
        .on_stack = true};
    aw_table_put(&folder->records, &folder->scratch, key, visit);
    folder->stack = visit;
    note_versions(folder, &visit->variant, records);

    size_t reached_before = folder->earliest_reached;
    folder->earliest_reached = SIZE_MAX;
    if (!fold_fields(folder, &visit->variant, records))
        return NULL;
    visit->variant.recursive = folder->earliest_reached <= visit->order;
    if (folder->earliest_reached >= visit->order) {
        for (; visit->on_stack; folder->stack = folder->stack->below)
            folder->stack->on_stack = false;
        folder->earliest_reached = SIZE_MAX;
    }
    reach(folder, reached_before);
    return &visit->variant;
}

static const struct shape *fold_elements(struct folder *folder, struct uses uses)
{
    struct member *members = aw_arena_allocate(folder->arena, uses.count, sizeof *members);
    for (size_t i = 0; i < uses.count; i++) {
        members[i].writer = uses.items[i].writer;
        members[i].type = uses.items[i].type->element;
    }
    return fold_members(folder, members, uses.count);
}

/* False if the versions conflict. */
static bool promote_leaves(struct aw_arena *arena, struct variant *variant)
{
    const struct aw_type *promoted = aw_leaves_promote(arena, variant->leaves);
    if (promoted == NULL)
        return false;
    if (promoted->kind == AW_ENUM) {
        /* The newest name and doc, with the symbols of all. */
        struct aw_type *pooled = aw_type_copy(arena, variant->type);
        pooled->symbols = promoted->symbols;
        pooled->count = promoted->count;
        variant->type = pooled;
    } else if (promoted->kind != variant->type->kind) {
        variant->type = promoted;
    }
    return true;
}

static const struct variant *fold_variant(struct folder *folder, struct shape *shape,
                                          struct uses uses)
{
    const struct aw_type *newest = uses.items[uses.count - 1].type;
    if (newest->kind == AW_RECORD)
        return fold_records(folder, uses);
    /* An enum can be long, and used by thousands of fields. They share its variant, and those of
     * the branches beside it, so that later steps can tell that they have seen them. */
    bool is_shared = newest->kind == AW_ENUM || (shape->has_union && aw_type_is_leaf(newest));
    struct aw_bytes key = {(const uint8_t *)uses.items, uses.count * sizeof *uses.items};
    struct variant *variant = is_shared ? aw_table_get(&folder->leaves, key) : NULL;
    if (variant != NULL)
        return variant;
    variant = aw_arena_allocate(folder->arena, 1, sizeof *variant);
    *variant = (struct variant){.subject = folder->subject, .type = newest};
    note_versions(folder, variant, uses);
    if (!aw_type_is_leaf(newest)) {
        variant->element = fold_elements(folder, uses);
        return variant->element != NULL ? variant : NULL;
    }
    if (!promote_leaves(folder->arena, variant))
        shape->conflicting = true;
    else if (is_shared)
        aw_table_put(&folder->leaves, &folder->scratch, key, variant);
    return variant;
}

/* Numbers of any kind are one variant, since they may promote, unless a union has two. */
static bool has_one_number_each(const struct member *members, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        size_t numbers = 0;
        for (size_t j = 0; j < aw_branch_count(members[i].type); j++)
            numbers += aw_leaf_is_number(aw_branch_at(members[i].type, j));
        if (numbers > 1)
            return false;
    }
    return true;
}

static struct label label_branch(struct aw_arena *arena, const struct aw_type *branch, bool by_name,
                                 bool numbers_alike)
{
    const char *kind = aw_kind_name(branch->kind);
    if (numbers_alike && aw_leaf_is_number(branch))
        return (struct label){.name = "number"};
    if (!by_name || branch->name == NULL)
        return (struct label){.name = kind};
    struct label label = {.name = aw_arena_printf(arena, "%s %s", kind, branch->name)};
    for (size_t i = 0; i < branch->alias_count; i++) {
        const char *alias = aw_arena_printf(arena, "%s %s", kind, branch->aliases[i]);
        AW_PUSH(arena, label.aliases, label.alias_count, alias);
    }
    return label;
}

/* Sets each member's `variant_of`, numbering by first appearance. Returns how many there are. */
static size_t sort_branches(struct folder *folder, struct member *members, size_t count,
                            bool by_name)
{
    struct aw_arena *scratch = &folder->scratch;
    bool numbers_alike = has_one_number_each(members, count);
    struct lineage lineage = {0};
    const size_t **lines = aw_arena_allocate(scratch, count, sizeof *lines);
    for (size_t i = count; i-- > 0;) {
        size_t branches = aw_branch_count(members[i].type);
        struct label *labels = aw_arena_allocate(scratch, branches, sizeof *labels);
        for (size_t j = 0; j < branches; j++) {
            labels[j] =
                label_branch(scratch, aw_branch_at(members[i].type, j), by_name, numbers_alike);
        }
        lines[i] = aw_lineage_add(&lineage, scratch, labels, branches);
    }
    size_t *rank = aw_arena_allocate(scratch, lineage.line_count, sizeof *rank); /* from 1 */
    size_t variant_count = 0;
    for (size_t i = 0; i < count; i++) {
        size_t branches = aw_branch_count(members[i].type);
        size_t *variant_of = aw_arena_allocate(folder->arena, branches, sizeof *variant_of);
        for (size_t j = 0; j < branches; j++) {
            if (aw_branch_at(members[i].type, j)->kind == AW_NULL)
                continue;
            if (rank[lines[i][j]] == 0)
                rank[lines[i][j]] = ++variant_count;
            variant_of[j] = rank[lines[i][j]] - 1;
        }
        members[i].variant_of = variant_of;
    }
    return variant_count;
}

static size_t count_variants(struct folder *folder, struct member *members, size_t count)
{
    const struct aw_type *first = NULL;
    bool kinds_differ = false;
    for (size_t i = 0; i < count; i++) {
        if (aw_value_branch_count(members[i].type) > 1)
            return sort_branches(folder, members, count, true);
        const struct aw_type *branch = aw_value_branch(members[i].type);
        first = first != NULL ? first : branch;
        kinds_differ |= branch != NULL && branch->kind != first->kind;
    }
    return kinds_differ ? sort_branches(folder, members, count, false) : first != NULL;
}

/* Returns the uses of each variant. */
static struct uses *gather_uses(struct folder *folder, struct shape *shape)
{
    struct uses *uses = aw_arena_allocate(&folder->scratch, shape->variant_count, sizeof *uses);
    bool has_all = false;
    for (size_t i = 0; i < shape->member_count; i++) {
        const struct member *member = &shape->members[i];
        size_t values = aw_value_branch_count(member->type);
        has_all |= values == shape->variant_count;
        shape->has_union |= values > 1;
        shape->nullable |= values < aw_branch_count(member->type);
        for (size_t j = 0; j < aw_branch_count(member->type); j++) {
            struct use use = {member->writer, aw_branch_at(member->type, j)};
            if (use.type->kind == AW_NULL)
                continue;
            struct uses *list = &uses[member->variant_of != NULL ? member->variant_of[j] : 0];
            AW_PUSH(&folder->scratch, list->items, list->count, use);
        }
    }
    shape->conflicting = !has_all; /* else the others are promoted to the one that has */
    return uses;
}

static struct shape *fold_members(struct folder *folder, struct member *members, size_t count)
{
    if (++folder->depth > AW_RECONCILE_MAX_DEPTH)
        return NULL;
    struct shape *shape = aw_arena_allocate(folder->arena, 1, sizeof *shape);
    *shape = (struct shape){.subject = folder->subject, .members = members, .member_count = count};
    shape->variant_count = count_variants(folder, members, count);
    shape->variants =
        aw_arena_allocate(folder->arena, shape->variant_count, sizeof *shape->variants);
    const struct uses *uses = gather_uses(folder, shape);
    for (size_t i = 0; i < shape->variant_count; i++) {
        shape->variants[i] = fold_variant(folder, shape, uses[i]);
        if (shape->variants[i] == NULL)
            return NULL;
    }
    folder->depth--;
    return shape;
}

static const struct shape *fold_top(struct folder *folder, struct member *members,
                                    struct aw_error *err)
{
    const struct subject *subject = folder->subject;
    const struct shape *shape = fold_members(folder, members, subject->writer_count);
    aw_arena_free(&folder->scratch);
    if (shape == NULL) {
        aw_error_set(err, AW_ERROR_SCHEMA,
                     "the versions of subject %s have over %d fields, or nest over %d deep, when "
                     "taken together",
                     subject->input->writers[subject->first_writer].subject, MOST_STRANDS,
                     AW_RECONCILE_MAX_DEPTH);
        aw_error_advise(err, "delete the versions that no record of %s uses any more",
                        subject->input->topic);
    }
    return shape;
}

const struct shape *aw_fold(struct aw_arena *arena, const struct subject *subject, bool wrap,
                            struct aw_error *err)
{
    struct member *members = aw_arena_allocate(arena, subject->writer_count, sizeof *members);
    for (size_t i = 0; i < subject->writer_count; i++) {
        members[i].writer = subject->first_writer + i;
        const struct aw_type *schema = subject->input->writers[members[i].writer].schema;
        members[i].type = wrap ? aw_type_as_record(arena, schema) : schema;
    }
    struct folder folder = {.arena = arena, .subject = subject, .earliest_reached = SIZE_MAX};
    for (size_t i = 0; i < subject->writer_count; i++)
        aw_find_renamed_fields(&folder.scratch, subject->input, members[i].type, !wrap,
                               &folder.renamed);
    return fold_top(&folder, members, err);
}

const struct shape *aw_fold_constant(struct aw_arena *arena, const struct subject *subject,
                                     const struct aw_type *type, struct aw_error *err)
{
    struct member *members = aw_arena_allocate(arena, subject->writer_count, sizeof *members);
    for (size_t i = 0; i < subject->writer_count; i++)
        members[i] = (struct member){.writer = subject->first_writer + i, .type = type};
    struct folder folder = {.arena = arena, .subject = subject, .earliest_reached = SIZE_MAX};
    return fold_top(&folder, members, err);
}
