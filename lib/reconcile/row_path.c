#include "lib/reconcile/row_path.h"

#include "lib/base/nearest.h"
#include "lib/reconcile/support.h"

enum {
    MOST_FIELDS_SUGGESTED = 12
};

struct aw_bytes aw_path_split(const char *path, const char **rest)
{
    size_t length = strcspn(path, ".");
    *rest = path[length] == '.' ? path + length + 1 : NULL;
    return (struct aw_bytes){(const uint8_t *)path, length};
}

static bool is_named(const char *name, struct aw_bytes wanted)
{
    return strlen(name) == wanted.size && memcmp(name, wanted.data, wanted.size) == 0;
}

/* Aliases count too, as the version that had such a name may be deleted. */
static void add_former_names(struct aw_arena *arena, const struct strand *strand,
                             const char ***names, size_t *count)
{
    for (size_t i = 0; i < strand->former_name_count; i++)
        AW_PUSH(arena, *names, *count, strand->former_names[i]);
    for (size_t i = 0; i < strand->shape->member_count; i++) {
        const struct aw_field *field = strand->shape->members[i].field;
        for (size_t j = 0; j < field->alias_count; j++)
            AW_PUSH(arena, *names, *count, field->aliases[j]);
    }
}

/* A column that records its source keeps its published name through an alias. */
const char **aw_column_former_names(struct aw_arena *arena, const struct column *column,
                                    size_t *count)
{
    const char **names = NULL;
    *count = 0;
    for (size_t i = 0; column->provenance == NULL && i < column->strand_count; i++) {
        if (!column->strands[i]->renamed)
            add_former_names(arena, column->strands[i], &names, count);
    }
    return names;
}

static bool was_named(const struct column *column, struct aw_bytes name)
{
    struct aw_arena scratch = {0};
    size_t count = 0;
    const char **names = aw_column_former_names(&scratch, column, &count);
    bool found = false;
    for (size_t i = 0; i < count; i++)
        found |= is_named(names[i], name);
    aw_arena_free(&scratch);
    return found;
}

const struct column *aw_row_column(const struct form *record, struct aw_bytes name)
{
    for (size_t i = 0; i < record->column_count; i++) {
        if (aw_column_is_supplied(&record->columns[i]) && !record->columns[i].is_computed &&
            is_named(record->type.fields[i].name, name))
            return &record->columns[i];
    }
    for (size_t i = 0; i < record->column_count; i++) {
        if (was_named(&record->columns[i], name))
            return &record->columns[i];
    }
    return NULL;
}

struct walk {
    struct row_search *search;
    struct aw_arena arena;
    struct aw_table tried; /* (record, rest of the path) */
    size_t depth;
};

static bool is_seen(const struct row_search *search, const struct column *column)
{
    return aw_column_is_supplied(column) && column->owner < (int)search->share_count;
}

static bool find_in_slot(struct walk *walk, const struct slot *slot, const char *path);

static bool find_in_record(struct walk *walk, const struct form *record, const char *path)
{
    struct row_search *search = walk->search;
    const void *attempt[] = {record, path};
    /* A recursive type has paths of any length. */
    if (walk->depth >= AW_SCHEMA_MAX_DEPTH ||
        !aw_set_add(&walk->tried, &walk->arena, AW_BYTES_OF(attempt)))
        return false;
    const char *rest = NULL;
    const struct column *column = aw_row_column(record, aw_path_split(path, &rest));
    if (column == NULL || !is_seen(search, column)) {
        if (search->last_record == NULL || path > search->rest) {
            search->last_record = record;
            search->rest = path;
        }
        return false;
    }
    if (walk->depth == 0)
        search->first = column;
    if (rest == NULL) {
        search->last = column;
        search->has_drops_inside = column->inner_drops != NULL;
        return true;
    }
    walk->depth++;
    bool found = find_in_slot(walk, column->slot, rest);
    walk->depth--;
    return found;
}

static bool find_in_slot(struct walk *walk, const struct slot *slot, const char *path)
{
    for (size_t i = 0; i < slot->form_count; i++) {
        const struct form *form = slot->forms[i];
        if (form->type.kind == AW_RECORD && find_in_record(walk, form, path))
            return true;
        walk->search->met_leaf |= aw_type_is_leaf(&form->type) && slot->form_count == 1;
        walk->search->met_collection |= form->element != NULL;
        if (form->element != NULL && !walk->search->single &&
            find_in_slot(walk, form->element, path))
            return true;
    }
    return false;
}

bool aw_row_search(struct row_search *search, const struct form *top, const char *path)
{
    struct walk walk = {.search = search};
    bool found = find_in_record(&walk, top, path);
    aw_arena_free(&walk.arena);
    return found;
}

static void suggest_fields(const struct row_search *search, const char *path, struct aw_error *err)
{
    const struct form *record = search->last_record;
    struct aw_arena scratch = {0};
    const char **names = aw_arena_allocate(&scratch, record->column_count + 1, sizeof *names);
    size_t count = 0;
    int parent_length = (int)(search->rest - path);
    struct aw_buffer list = {0};
    for (size_t i = 0; i < record->column_count; i++) {
        if (!is_seen(search, &record->columns[i]))
            continue;
        names[count] = record->type.fields[i].name;
        if (count < MOST_FIELDS_SUGGESTED)
            aw_buffer_printf(&list, "%s%.*s%s", count > 0 ? ", " : "", parent_length, path,
                             names[count]);
        count++;
    }
    size_t length = strcspn(search->rest, ".");
    const char *nearest =
        aw_nearest_word(aw_arena_copy_span(&scratch, search->rest, length), names);
    if (nearest != NULL)
        aw_error_advise(err, "did you mean `%.*s%s%s`?", parent_length, path, nearest,
                        search->rest + length);
    aw_error_advise(err, "use the output's names, after any rename or suffix; there is %s%s",
                    count > 0 ? aw_buffer_text(&list) : "no field here",
                    count > MOST_FIELDS_SUGGESTED ? " and more" : "");
    aw_buffer_free(&list);
    aw_arena_free(&scratch);
}

void aw_row_search_advise(const struct row_search *search, const char *path, struct aw_error *err)
{
    const char *rest = NULL;
    if (search->single && search->met_collection) {
        aw_error_advise(err, "this path must lead to one value, not into an array or a map");
    } else if (search->last_record == NULL) {
        aw_error_advise(err, "only a record has fields, and one that a conflict or a `cast` made "
                             "text has none; name the field that holds the value");
    } else if (aw_row_column(search->last_record, aw_path_split(search->rest, &rest)) != NULL) {
        aw_error_advise(err, "that field is of this side or a later one; sides are joined in "
                             "order, so put the side that has it first");
    } else {
        suggest_fields(search, path, err);
    }
}
