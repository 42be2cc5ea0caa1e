/* `output.drop`. A dropped field stays in the draft for matches to read, and is only not written.
 *
 * Its name must mean the same field after a restart, or a new namesake would be dropped in its
 * place. So the top level notes each path, and at the top the field's `avroweld.from`, if any:
 *
 *   "avroweld.dropped": {"version": 1, "fields": {"ship.zip": {}, "name_0": {"version": 2, ...}}}
 */
#include "lib/reconcile/merger.h"

#include "lib/reconcile/provenance.h"
#include "lib/reconcile/row_path.h"
#include "lib/reconcile/strict.h"
#include "lib/reconcile/support.h"

#define DROPPED_PROPERTY "avroweld.dropped"

enum {
    FORMAT_VERSION = 1
};

/* What is said of one path, in a tree of such paths. */
struct drop_rule {
    struct aw_table children;
    bool drops;
    bool is_found;
};

static struct drop_rule *rule_for(struct aw_arena *arena, struct drop_rule *rule, const char *path)
{
    while (path != NULL) {
        struct aw_bytes name = aw_path_split(path, &path);
        struct drop_rule *child = aw_table_get(&rule->children, name);
        if (child == NULL) {
            child = aw_arena_allocate(arena, 1, sizeof *child);
            aw_table_put(&rule->children, arena, name, child);
        }
        rule = child;
    }
    return rule;
}

static const json_t *published_note(const struct merger *merger)
{
    const struct aw_type *published = merger->detail->request.published;
    return published != NULL ? json_object_get(published->properties, DROPPED_PROPERTY) : NULL;
}

static const struct aw_type *with_dropped_names(struct aw_arena *arena,
                                                const struct aw_type *published, json_t *noted)
{
    struct aw_type *type = aw_type_copy(arena, published);
    struct aw_field *fields =
        aw_arena_allocate(arena, published->count + json_object_size(noted), sizeof *fields);
    type->fields = fields;
    struct aw_table taken = {0};
    for (size_t i = 0; i < published->count; i++) {
        fields[i] = published->fields[i];
        aw_named_put(&taken, arena, fields[i].name, &fields[i]);
    }
    for (void *at = json_object_iter(noted); at != NULL; at = json_object_iter_next(noted, at)) {
        const char *name = json_object_iter_key(at);
        json_t *source = json_object_iter_value(at);
        if (aw_strict_name(arena, name) != name || aw_named_get(&taken, name) != NULL)
            continue;
        struct aw_field *field = &fields[type->count++];
        field->name = name;
        if (json_object_size(source) > 0)
            field->properties = aw_arena_keep_json(
                arena, json_pack("{s:o}", AW_PROVENANCE_PROPERTY, json_deep_copy(source)));
    }
    return type;
}

bool aw_begin_drops(struct merger *merger, struct group *top)
{
    const struct aw_reconcile_request *request = &merger->detail->request;
    if (request->drop_count > 0)
        merger->drops = aw_arena_allocate(merger->arena, 1, sizeof *merger->drops);
    for (size_t i = 0; i < request->drop_count; i++)
        rule_for(merger->arena, merger->drops, request->drops[i])->drops = true;
    const json_t *note = published_note(merger);
    if (note == NULL || top->published == NULL)
        return true;
    if (json_integer_value(json_object_get(note, "version")) != FORMAT_VERSION) {
        aw_error_set(merger->err, AW_ERROR_SCHEMA,
                     "the published schema has `%s` in a format that this version of avroweld "
                     "does not know",
                     DROPPED_PROPERTY);
        aw_error_advise(merger->err,
                        "run the version that published it, or set a new output.subject");
        return false;
    }
    top->published =
        with_dropped_names(merger->arena, top->published, json_object_get(note, "fields"));
    return true;
}

/* Whether an input of `column` also has a field that is called `name` now. */
static bool has_sibling(struct columns columns, const struct column *column, const char *name)
{
    for (size_t i = 0; i < columns.count; i++) {
        const struct column *other = &columns.items[i];
        if (strcmp(other->name, name) == 0 && aw_column_strand(other, column->subjects[0]) != NULL)
            return true;
    }
    return false;
}

/* As with an input's `drop`, a field that its producer renames does not escape. */
static void apply_rule(struct merger *merger, struct columns columns, struct column *column,
                       const char *name)
{
    if (column->is_replaced)
        return;
    struct drop_rule *rule = aw_named_get(&merger->drops->children, name);
    size_t count = 0;
    const char **former_names = aw_column_former_names(merger->arena, column, &count);
    for (size_t i = 0; rule == NULL && strcmp(name, column->name) == 0 && i < count; i++) {
        rule = aw_named_get(&merger->drops->children, former_names[i]);
        if (rule != NULL && has_sibling(columns, column, former_names[i]))
            rule = NULL;
    }
    if (rule == NULL)
        return;
    rule->is_found = true;
    column->is_dropped = rule->drops;
    column->inner_drops = rule->children.count > 0 ? rule : NULL;
}

size_t aw_set_dropped_aside(struct merger *merger, struct columns *columns, struct aw_field *fields)
{
    for (size_t i = 0; merger->drops != NULL && i < columns->count; i++)
        apply_rule(merger, *columns, &columns->items[i], fields[i].name);
    struct columns dropped = {0};
    const char **names = NULL;
    size_t kept = 0;
    for (size_t i = 0, name_count = 0; i < columns->count; i++) {
        struct column column = columns->items[i];
        if (column.is_dropped) {
            AW_PUSH(merger->arena, dropped.items, dropped.count, column);
            AW_PUSH(merger->arena, names, name_count, fields[i].name);
            continue;
        }
        /* One that is dropped no more is new to the output, if anything still supplies it. */
        if (column.published != NULL && column.published->type == NULL)
            column.published = NULL;
        if (column.published == NULL && !aw_column_is_supplied(&column))
            continue;
        fields[kept].name = fields[i].name;
        columns->items[kept++] = column;
    }
    for (size_t i = 0; i < dropped.count; i++) {
        columns->items[kept + i] = dropped.items[i];
        fields[kept + i].name = names[i];
    }
    columns->count = kept + dropped.count;
    return kept;
}

/* A path that is noted may be gone from every input: it was a published field that only stayed. But
 * if its record has become text, the field is still in there. */
static bool check_path(struct merger *merger, const struct form *top, const char *path,
                       bool is_noted)
{
    if (rule_for(merger->arena, merger->drops, path)->is_found)
        return true;
    struct row_search search = {.share_count = merger->detail->share_count};
    if (!aw_row_search(&search, top, path) && is_noted && !search.met_leaf)
        return true;
    aw_error_set(merger->err, AW_ERROR_USAGE,
                 "output.drop names `%s`, which the output does not have", path);
    aw_row_search_advise(&search, path, merger->err);
    return false;
}

static json_t *note_path(const struct form *top, const char *path, const json_t *noted)
{
    for (size_t i = top->type.count; i < top->column_count; i++) {
        if (strcmp(top->type.fields[i].name, path) == 0)
            noted = json_object_get(top->type.fields[i].properties, AW_PROVENANCE_PROPERTY);
    }
    return noted != NULL ? json_deep_copy(noted) : json_object();
}

bool aw_finish_drops(struct merger *merger, struct form *top)
{
    const struct aw_reconcile_request *request = &merger->detail->request;
    top->type.properties =
        aw_properties_without(merger->arena, top->type.properties, DROPPED_PROPERTY);
    if (request->drop_count == 0)
        return true;
    json_t *fields = aw_arena_keep_json(merger->arena, json_object());
    for (size_t i = 0; i < request->drop_count; i++) {
        const char *path = request->drops[i];
        const json_t *noted =
            json_object_get(json_object_get(published_note(merger), "fields"), path);
        if (!check_path(merger, top, path, noted != NULL))
            return false;
        json_object_set_new(fields, path, note_path(top, path, noted));
    }
    json_t *properties =
        top->type.properties != NULL ? json_deep_copy(top->type.properties) : json_object();
    json_object_set_new(properties, DROPPED_PROPERTY,
                        json_pack("{s:i, s:O}", "version", FORMAT_VERSION, "fields", fields));
    top->type.properties = aw_arena_keep_json(merger->arena, properties);
    return true;
}
