#include "lib/reconcile/aliases.h"

#include "lib/reconcile/support.h"

struct search {
    struct aw_arena *arena;
    const struct aw_reconcile_input *input;
    struct aw_table tried;          /* (record, rest of the path) */
    const struct aw_type **parents; /* the records that the path leads to, less its last name */
    size_t parent_count;
};

static bool is_named(const char *name, struct aw_bytes wanted)
{
    return aw_bytes_equal(aw_bytes_of_text(name), wanted);
}

/* A parent may have been renamed too, so a path can use either of its names. */
static bool answers_to(const struct search *search, const struct aw_field *field,
                       struct aw_bytes name)
{
    bool answers = is_named(field->name, name);
    for (size_t i = 0; i < field->alias_count; i++)
        answers |= is_named(field->aliases[i], name);
    for (size_t i = 0; i < search->input->alias_count; i++) {
        const char *old = aw_simple_name(search->input->aliases[i].path);
        const char *now = search->input->aliases[i].name;
        answers |= (is_named(old, name) && strcmp(now, field->name) == 0) ||
                   (is_named(now, name) && strcmp(old, field->name) == 0);
    }
    return answers;
}

static void find_parents(struct search *search, const struct aw_type *type, const char *path)
{
    if (type->element != NULL)
        find_parents(search, type->element, path);
    for (size_t i = 0; type->kind == AW_UNION && i < type->count; i++)
        find_parents(search, type->branches[i], path);
    const void *attempt[] = {type, path};
    if (type->kind != AW_RECORD || !aw_set_add(&search->tried, search->arena, AW_BYTES_OF(attempt)))
        return;
    struct aw_bytes name = {(const uint8_t *)path, strcspn(path, ".")};
    if (path[name.size] == '\0') {
        AW_PUSH(search->arena, search->parents, search->parent_count, type);
        return;
    }
    for (size_t i = 0; i < type->count; i++) {
        if (answers_to(search, &type->fields[i], name))
            find_parents(search, type->fields[i].type, path + name.size + 1);
    }
}

static struct search search_for(struct aw_arena *arena, const struct aw_reconcile_input *input,
                                const char *path, const struct aw_type *schema, bool is_key)
{
    struct search search = {.arena = arena, .input = input};
    size_t depth = 0;
    for (const char *at = path; *at != '\0'; at++)
        depth += *at == '.';
    if (depth >= AW_SCHEMA_MAX_DEPTH) /* a recursive type has paths of any length */
        return search;
    find_parents(&search, schema, path);
    struct aw_bytes first = {(const uint8_t *)path, strcspn(path, ".")};
    if (is_key && depth > 0 && (is_named("before", first) || is_named("after", first)))
        find_parents(&search, schema, path + first.size + 1);
    return search;
}

static const struct aw_field *field_named(const struct aw_type *record, const char *name)
{
    for (size_t i = 0; i < record->count; i++) {
        if (strcmp(record->fields[i].name, name) == 0)
            return &record->fields[i];
    }
    return NULL;
}

/* The alias that renames the result of this one again, or NULL. */
static const struct aw_rename *next_alias(const struct aw_reconcile_input *input,
                                          const struct aw_rename *alias)
{
    size_t parent = (size_t)(aw_simple_name(alias->path) - alias->path);
    for (size_t i = 0; i < input->alias_count; i++) {
        const char *path = input->aliases[i].path;
        if (strncmp(path, alias->path, parent) == 0 && strcmp(path + parent, alias->name) == 0)
            return &input->aliases[i];
    }
    return NULL;
}

void aw_find_renamed_fields(struct aw_arena *arena, const struct aw_reconcile_input *input,
                            const struct aw_type *schema, bool is_key, struct aw_table *table)
{
    for (size_t i = 0; i < input->alias_count; i++) {
        const struct aw_rename *alias = &input->aliases[i];
        struct search search = search_for(arena, input, alias->path, schema, is_key);
        for (size_t j = 0; j < search.parent_count; j++) {
            const struct aw_field *field =
                field_named(search.parents[j], aw_simple_name(alias->path));
            if (field == NULL)
                continue;
            struct later_names *later = aw_arena_allocate(arena, 1, sizeof *later);
            for (const struct aw_rename *next = alias;
                 next != NULL && later->count < input->alias_count; next = next_alias(input, next))
                AW_PUSH(arena, later->names, later->count, next->name);
            aw_table_put(table, arena, AW_BYTES_OF(field), later);
        }
    }
}

static bool has_old_field(const struct aw_reconcile_input *input, const char *path, bool is_key)
{
    struct aw_arena scratch = {0};
    bool has = false;
    for (size_t i = 0; !has && i < input->writer_count; i++) {
        const struct aw_type *schema = input->writers[i].schema;
        schema = is_key ? schema : aw_type_as_record(&scratch, schema);
        struct search search = search_for(&scratch, input, path, schema, is_key);
        for (size_t j = 0; j < search.parent_count; j++)
            has |= field_named(search.parents[j], aw_simple_name(path)) != NULL;
    }
    aw_arena_free(&scratch);
    return has;
}

bool aw_check_aliases(const struct aw_reconcile_request *values,
                      const struct aw_reconcile_input *keys, struct aw_error *err)
{
    /* The topics of a pattern are neighbours, and share their aliases. */
    for (size_t first = 0, end = 0; first < values->input_count; first = end) {
        const struct aw_reconcile_input *input = &values->inputs[first];
        while (end < values->input_count && values->inputs[end].aliases == input->aliases)
            end++;
        for (size_t i = 0; i < input->alias_count; i++) {
            const char *path = input->aliases[i].path;
            bool found = false;
            for (size_t j = first; !found && j < end; j++) {
                found = has_old_field(&values->inputs[j], path, false) ||
                        has_old_field(&keys[j], path, true);
            }
            if (found)
                continue;
            aw_error_set(err, AW_ERROR_USAGE, "`aliases` names `%s`, which no version of %s has",
                         path, input->pattern != NULL ? input->pattern : input->topic);
            if (input->setting != NULL)
                aw_error_prefix(err, "%s", input->setting);
            aw_error_advise(err, "give the path from before the producer renamed the field, then "
                                 "its new name, as in `{ship.zip: postcode}`");
            return false;
        }
    }
    return true;
}
