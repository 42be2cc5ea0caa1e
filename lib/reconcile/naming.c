/* Gives each named type of the draft its full name. Forms that want one name and are alike share
 * it; others get a suffix. */
#include "lib/reconcile/draft.h"

#include "lib/reconcile/properties.h"
#include "lib/reconcile/strict.h"
#include "lib/reconcile/support.h"

enum {
    FIRST_SUFFIX = 2
};

/* One definition in the output. */
struct definition {
    const struct form *form;
    const char *name;
    struct aw_type *type;    /* NULL until it is first used */
    struct definition *next; /* with the same outline */
};

struct namer {
    struct aw_arena *arena;
    struct aw_arena scratch;
    struct aw_table by_form;
    struct aw_table by_outline;
    struct aw_table wanted; /* name -> the next suffix to try */
    struct aw_table taken;
    struct aw_table
        symbol_lists;          /* an enum's `symbols`, by address and by text -> the first such */
    const struct form **forms; /* the named ones, in order of first use */
    size_t form_count;
};

struct pair {
    const struct form *a;
    const struct form *b;
};

struct likeness {
    struct namer *namer;
    struct aw_arena arena;
    struct aw_table met;
    struct pair *pairs;
    size_t pair_count;
};

/* One address for equal lists. An enum can be long, and used by thousands of fields. */
static const void *first_equal_symbols(struct namer *namer, const struct aw_type *type)
{
    void *first = aw_table_get(&namer->symbol_lists, AW_BYTES_OF(type->symbols));
    if (first != NULL || type->count == 0)
        return first;
    struct aw_buffer text = {0};
    aw_buffer_append_text(&text, "symbols: ");
    for (size_t i = 0; i < type->count; i++)
        aw_buffer_append(&text, type->symbols[i], strlen(type->symbols[i]) + 1);
    first = aw_table_get(&namer->symbol_lists, aw_buffer_bytes(&text));
    first = first != NULL ? first : type->symbols;
    aw_table_put(&namer->symbol_lists, &namer->scratch, aw_buffer_bytes(&text), first);
    aw_table_put(&namer->symbol_lists, &namer->scratch, AW_BYTES_OF(type->symbols), first);
    aw_buffer_free(&text);
    return first;
}

static bool queue_slots(struct likeness *likeness, const struct slot *a, const struct slot *b)
{
    if (a->form_count != b->form_count || a->nullable != b->nullable ||
        a->null_branch != b->null_branch)
        return false;
    for (size_t i = 0; i < a->form_count; i++) {
        struct pair pair = {a->forms[i], b->forms[i]};
        if (pair.a != pair.b && aw_set_add(&likeness->met, &likeness->arena, AW_BYTES_OF(pair)))
            AW_PUSH(&likeness->arena, likeness->pairs, likeness->pair_count, pair);
    }
    return true;
}

static bool queue_parts(struct likeness *likeness, struct pair pair)
{
    const struct aw_type *a = &pair.a->type;
    const struct aw_type *b = &pair.b->type;
    if (a->kind != b->kind || a->count != b->count || !aw_same_name(a->name, b->name) ||
        !aw_types_claim_alike(a, b))
        return false;
    if (a->kind == AW_ENUM)
        return first_equal_symbols(likeness->namer, a) == first_equal_symbols(likeness->namer, b);
    if (pair.a->element != NULL)
        return queue_slots(likeness, pair.a->element, pair.b->element);
    for (size_t i = 0; i < a->count; i++) {
        bool alike = aw_same_name(a->fields[i].name, b->fields[i].name) &&
                     aw_fields_claim_alike(&a->fields[i], &b->fields[i]) &&
                     aw_same_name(pair.a->columns[i].name, pair.b->columns[i].name) &&
                     queue_slots(likeness, pair.a->columns[i].slot, pair.b->columns[i].slot);
        if (!alike)
            return false;
    }
    return a->kind > AW_FIXED || aw_type_identical(a, b);
}

/* Whether one definition can serve both: the same encoding, meaning and names. */
static bool are_alike(struct namer *namer, const struct form *a, const struct form *b)
{
    struct likeness likeness = {.namer = namer};
    bool alike = queue_parts(&likeness, (struct pair){a, b});
    for (size_t i = 0; alike && i < likeness.pair_count; i++)
        alike = queue_parts(&likeness, likeness.pairs[i]);
    aw_arena_free(&likeness.arena);
    return alike;
}

static void list_forms(struct namer *namer, const struct slot *slot, struct aw_table *seen)
{
    for (size_t i = 0; i < slot->form_count; i++) {
        const struct form *form = slot->forms[i];
        if (form->element != NULL)
            list_forms(namer, form->element, seen);
        if (form->type.name == NULL || !aw_set_add(seen, &namer->scratch, AW_BYTES_OF(form)))
            continue;
        AW_PUSH(&namer->scratch, namer->forms, namer->form_count, form);
        aw_named_put(&namer->wanted, &namer->scratch, form->type.name,
                     aw_arena_allocate(&namer->scratch, 1, sizeof(size_t)));
        for (size_t j = 0; form->type.kind == AW_RECORD && j < form->type.count; j++)
            list_forms(namer, form->columns[j].slot, seen);
    }
}

/* Equal for forms that are alike, so that few others need comparing. */
static void write_outline(struct namer *namer, const struct aw_type *type, const char *name,
                          struct aw_buffer *out)
{
    aw_buffer_printf(out, "%s %zu", name, type->size);
    if (type->kind == AW_ENUM)
        aw_buffer_printf(out, " %p", first_equal_symbols(namer, type));
    for (size_t i = 0; type->kind == AW_RECORD && i < type->count; i++) {
        aw_buffer_append_byte(out, ' ');
        aw_buffer_append_text(out, type->fields[i].name);
    }
}

/* A published type that has to part from its namesakes takes the suffix on its namespace. Avro
 * resolves by simple name, so new readers still read the old records. */
static const char *with_suffix(struct aw_arena *arena, const char *name, size_t suffix,
                               bool is_published)
{
    const char *simple = aw_simple_name(name);
    if (!is_published)
        return aw_arena_printf(arena, "%s_%zu", name, suffix);
    if (simple == name)
        return aw_arena_printf(arena, "avroweld_%zu.%s", suffix, name);
    return aw_arena_printf(arena, "%.*s_%zu.%s", (int)(simple - name - 1), name, suffix, simple);
}

static const char *claim_name(struct namer *namer, const struct form *form, const char *wanted)
{
    size_t *tried = aw_named_get(&namer->wanted, form->type.name);
    const char *name = wanted;
    while ((name != form->type.name && aw_named_get(&namer->wanted, name) != NULL) ||
           !aw_set_add(&namer->taken, &namer->scratch, aw_bytes_of_text(name)))
        name =
            with_suffix(namer->arena, wanted, FIRST_SUFFIX + (*tried)++, form->name_is_published);
    return name;
}

static struct definition *define(struct namer *namer, const struct form *form, const char *wanted)
{
    struct aw_buffer outline = {0};
    write_outline(namer, &form->type, wanted, &outline);
    struct definition *first = aw_table_get(&namer->by_outline, aw_buffer_bytes(&outline));
    struct definition *definition = first;
    while (definition != NULL && !are_alike(namer, definition->form, form))
        definition = definition->next;
    if (definition == NULL) {
        definition = aw_arena_allocate(&namer->scratch, 1, sizeof *definition);
        *definition = (struct definition){form, claim_name(namer, form, wanted), NULL, first};
        aw_table_put(&namer->by_outline, &namer->scratch, aw_buffer_bytes(&outline), definition);
    }
    aw_buffer_free(&outline);
    return definition;
}

static const struct aw_type *build_slot(struct namer *namer, const struct slot *slot,
                                        const char *enclosing);

static void build_fields(struct namer *namer, const struct form *form, struct aw_type *record)
{
    struct aw_field *fields = aw_arena_allocate(namer->arena, record->count, sizeof *fields);
    record->fields = fields;
    for (size_t i = 0; i < record->count; i++) {
        struct aw_field *field = &fields[i];
        *field = form->type.fields[i];
        if (!aw_default_fits(aw_branch_at(field->type, 0), field->default_value))
            field->default_value = NULL;
        field->type = build_slot(namer, form->columns[i].slot, record->name);
    }
}

/* `enclosing` is the full name of the record around this use. */
static const struct aw_type *build_named(struct namer *namer, const struct form *form,
                                         const char *enclosing)
{
    struct definition *definition = aw_table_get(&namer->by_form, AW_BYTES_OF(form));
    int space_length = (int)(aw_simple_name(enclosing) - enclosing);
    /* From inside a namespace, Avro has no way to refer to a name without one. */
    if (definition->type != NULL && space_length > 0 && strchr(definition->name, '.') == NULL) {
        definition = define(
            namer, form,
            aw_arena_printf(namer->arena, "%.*s%s", space_length, enclosing, definition->name));
    }
    if (definition->type == NULL) {
        definition->type = aw_type_copy(namer->arena, &definition->form->type);
        definition->type->name = definition->name;
        definition->type->unrepaired = NULL;
        if (definition->type->kind == AW_RECORD)
            build_fields(namer, definition->form, definition->type);
    }
    return definition->type;
}

static const struct aw_type *build_form(struct namer *namer, const struct form *form,
                                        const char *enclosing)
{
    if (form->type.name != NULL)
        return build_named(namer, form, enclosing);
    if (form->element == NULL)
        return &form->type;
    struct aw_type *collection = aw_type_copy(namer->arena, &form->type);
    collection->element = build_slot(namer, form->element, enclosing);
    return collection;
}

static const struct aw_type *build_slot(struct namer *namer, const struct slot *slot,
                                        const char *enclosing)
{
    if (slot->type->kind != AW_UNION)
        return slot->nullable ? slot->type : build_form(namer, slot->forms[0], enclosing);
    struct aw_type *type = aw_type_copy(namer->arena, slot->type);
    type->branches = aw_arena_allocate(namer->arena, type->count, sizeof *type->branches);
    type->branches[slot->null_branch] = aw_type_primitive(AW_NULL);
    for (size_t i = 0; i < slot->form_count; i++)
        type->branches[aw_slot_branch(slot, i)] = build_form(namer, slot->forms[i], enclosing);
    return type;
}

/* The top level has the first pick, then the published types. */
static void define_all(struct namer *namer, bool first_pick)
{
    for (size_t i = 0; i < namer->form_count; i++) {
        const struct form *form = namer->forms[i];
        if ((i == 0 || form->name_is_published) == first_pick) {
            aw_table_put(&namer->by_form, &namer->scratch, AW_BYTES_OF(form),
                         define(namer, form, form->type.name));
        }
    }
}

const struct aw_type *aw_name_types(struct aw_arena *arena, const struct slot *top)
{
    struct namer namer = {.arena = arena};
    struct aw_table seen = {0};
    list_forms(&namer, top, &seen);
    define_all(&namer, true);
    define_all(&namer, false);
    const struct aw_type *output = build_slot(&namer, top, "");
    aw_arena_free(&namer.scratch);
    return output;
}
