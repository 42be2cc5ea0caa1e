/* Checks the dotted paths of a job file against the input's schemas. */
#include "lib/reconcile/select.h"

#include <strings.h>

#include "lib/reconcile/draft.h"
#include "lib/reconcile/support.h"

enum {
    MOST_FIELDS_SUGGESTED = 12
};

struct search {
    struct aw_arena arena;
    struct aw_table tried; /* (record, rest of the path) */
    bool single;
    bool met_collection;
    /* The furthest that the path led, and what was left of it. */
    const struct variant *last_record;
    const char *rest;
};

static bool find_in_shape(struct search *search, const struct shape *shape, const char *path);

static bool find_in_record(struct search *search, const struct variant *record, const char *path)
{
    const void *attempt[] = {record, path};
    if (!aw_set_add(&search->tried, &search->arena, AW_BYTES_OF(attempt)))
        return false;
    size_t length = strcspn(path, ".");
    const struct strand *strand =
        aw_table_get(&record->by_own_name, (struct aw_bytes){(const uint8_t *)path, length});
    if (strand != NULL)
        return path[length] == '\0' || find_in_shape(search, strand->shape, path + length + 1);
    if (search->last_record == NULL || path > search->rest) {
        search->last_record = record;
        search->rest = path;
    }
    return false;
}

static bool find_in_shape(struct search *search, const struct shape *shape, const char *path)
{
    for (size_t i = 0; i < shape->variant_count; i++) {
        const struct variant *variant = shape->variants[i];
        if (variant->type->kind == AW_RECORD && find_in_record(search, variant, path))
            return true;
        search->met_collection |= variant->element != NULL;
        if (variant->element != NULL && !search->single &&
            find_in_shape(search, variant->element, path))
            return true;
    }
    return false;
}

static void suggest_fields(const struct search *search, const char *path, struct aw_error *err)
{
    const struct variant *record = search->last_record;
    int parent_length = (int)(search->rest - path);
    size_t length = strcspn(search->rest, ".");
    struct aw_buffer names = {0};
    for (size_t i = 0; i < record->strand_count; i++) {
        const char *name = record->strands[i].own_name;
        if (strlen(name) == length && strncasecmp(name, search->rest, length) == 0)
            aw_error_advise(err, "did you mean `%.*s%s`?", parent_length, path, name);
        if (i < MOST_FIELDS_SUGGESTED)
            aw_buffer_printf(&names, "%s%.*s%s", i > 0 ? ", " : "", parent_length, path, name);
    }
    aw_error_advise(err, "use the input's own spelling, before any rename; it has %s%s",
                    aw_buffer_text(&names),
                    record->strand_count > MOST_FIELDS_SUGGESTED ? " and more" : "");
    aw_buffer_free(&names);
}

static size_t count_components(const char *path)
{
    size_t count = 1;
    for (; *path != '\0'; path++)
        count += *path == '.';
    return count;
}

bool aw_path_check(const struct subject *subjects, size_t count, const char *setting,
                   const char *path, bool single, struct aw_error *err)
{
    /* A recursive type has paths of any length. */
    if (count_components(path) > AW_SCHEMA_MAX_DEPTH) {
        return AW_FAIL(err, AW_ERROR_USAGE, "`%s` of %s has a path of over %d fields", setting,
                       subjects->input->topic, AW_SCHEMA_MAX_DEPTH);
    }
    struct search search = {.single = single};
    bool found = false;
    for (size_t i = 0; i < count && !found; i++)
        found = find_in_shape(&search, subjects[i].whole, path);
    aw_arena_free(&search.arena);
    if (found)
        return true;
    const struct aw_reconcile_input *input = subjects->input;
    aw_error_set(err, AW_ERROR_USAGE, "`%s` names `%s`, which no version of %s%s has", setting,
                 path, input->pattern != NULL ? "any topic that matches " : "",
                 input->pattern != NULL ? input->pattern : input->topic);
    if (single && search.met_collection)
        aw_error_advise(err, "this path must lead to one value, not into an array or a map");
    else if (search.last_record != NULL && search.last_record->strand_count > 0)
        suggest_fields(&search, path, err);
    else
        aw_error_advise(err, "only a record has fields; name the field that holds the value");
    return false;
}

bool aw_selection_check(const struct subject *subjects, size_t count, struct aw_error *err)
{
    const struct aw_selection *selection = &subjects->input->selection;
    bool valid = true;
    for (size_t i = 0; valid && i < selection->field_count; i++)
        valid = aw_computes(subjects->input->computed, selection->fields[i]) ||
                aw_path_check(subjects, count, "fields", selection->fields[i], false, err);
    for (size_t i = 0; valid && i < selection->drop_count; i++)
        valid = aw_path_check(subjects, count, "drop", selection->drops[i], false, err);
    for (size_t i = 0; valid && i < selection->rename_count; i++)
        valid = aw_path_check(subjects, count, "rename", selection->renames[i].path, false, err);
    for (size_t i = 0; valid && i < selection->cast_count; i++)
        valid = aw_path_check(subjects, count, "cast", selection->casts[i].path, false, err);
    return valid;
}
