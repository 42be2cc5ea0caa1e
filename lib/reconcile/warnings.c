#include "lib/reconcile/warnings.h"

#include "lib/reconcile/support.h"

static void warn(json_t *warnings, const char *kind, const char *path, json_t *message)
{
    json_array_append_new(
        warnings, json_pack("{s:s, s:s, s:o}", "kind", kind, "path", path, "message", message));
}

static const char *lower_case(struct aw_arena *arena, const char *name)
{
    char *lower = aw_arena_copy_text(arena, name);
    for (char *at = lower; *at != '\0'; at++) {
        if (*at >= 'A' && *at <= 'Z')
            *at = (char)(*at - 'A' + 'a');
    }
    return lower;
}

static const char *doc_of(const struct strand *strand)
{
    const json_t *properties = aw_shape_newest(strand->shape)->field->properties;
    return json_string_value(json_object_get(properties, "doc"));
}

static void warn_of_docs(json_t *warnings, const char *path, const struct column *column)
{
    const struct strand *first = NULL;
    for (size_t i = 0; i < column->strand_count; i++) {
        const struct strand *strand = column->strands[i];
        if (doc_of(strand) == NULL)
            continue;
        first = first != NULL ? first : strand;
        if (strcmp(doc_of(first), doc_of(strand)) != 0) {
            warn(warnings, "doc", path,
                 json_sprintf("the docs of `%s` differ: \"%s\" in %s, but \"%s\" in %s; if they "
                              "are different things, `rename` one",
                              path, doc_of(first), first->shape->subject->input->topic,
                              doc_of(strand), strand->shape->subject->input->topic));
            return;
        }
    }
}

void aw_warn_of_fields(json_t *warnings, struct aw_arena *arena, const char *path,
                       const struct form *record)
{
    struct aw_table by_lower_case = {0};
    for (size_t i = 0; i < record->type.count; i++) {
        const char *name = record->type.fields[i].name;
        const char *inner = aw_path_join(arena, path, name);
        const char *lower = lower_case(arena, name);
        const char *twin = aw_named_get(&by_lower_case, lower);
        if (twin == NULL) {
            aw_named_put(&by_lower_case, arena, lower, inner);
        } else {
            warn(warnings, "case", inner,
                 json_sprintf("`%s` and `%s` differ only by case, and stay two fields; to merge "
                              "them, `rename` one",
                              twin, inner));
        }
        warn_of_docs(warnings, inner, &record->columns[i]);
    }
}

static const char *name_value(struct aw_arena *arena, const char *path, bool is_key)
{
    if (is_key && *path == '\0')
        return "the key";
    return aw_arena_printf(arena, "%s`%s`", is_key ? "key field " : "", path);
}

static void warn_of_string(json_t *warnings, struct aw_arena *arena, const char *path,
                           const struct slot *slot, bool is_key)
{
    const struct shape *shape = aw_slot_text_source(slot);
    if (slot->widened != NULL) {
        warn(warnings, "widen", path,
             json_sprintf("%s becomes a string because its types conflict; with "
                          "`on_conflict: widen` it would be %s",
                          name_value(arena, path, is_key), aw_type_text(arena, slot->widened)));
    } else if (shape != NULL) {
        warn(warnings, "string", path,
             json_sprintf("%s becomes a string because its types conflict, and holds the text "
                          "form of the values of %s; to choose its type, %s",
                          name_value(arena, path, is_key), shape->subject->input->topic,
                          is_key ? "build the key with output.key" : "`cast` it"));
    }
}

static bool is_finer(const struct aw_type *type, const struct aw_type *published)
{
    if (published->logical == AW_LOGICAL_DECIMAL && aw_type_is_variable_decimal(type))
        return true;
    return type->logical == published->logical && type->scale > published->scale;
}

static void warn_of_coarse_unit(json_t *warnings, struct aw_arena *arena, const char *path,
                                const struct form *form, bool is_key)
{
    for (size_t i = 0; i < form->variant_count; i++) {
        const struct variant *variant = form->variants[i];
        for (size_t j = 0; j < variant->leaves.count; j++) {
            if (!is_finer(variant->leaves.types[j], &form->type))
                continue;
            warn(warnings, "coarse", path,
                 json_sprintf(
                     "%s is published as %s, which is coarser than %s in %s, so a value "
                     "with more digits is a bad record; to keep them, %swrite to a new topic",
                     name_value(arena, path, is_key), aw_type_text(arena, &form->type),
                     aw_type_text(arena, variant->leaves.types[j]), variant->subject->input->topic,
                     is_key ? "" : "`rename` the field or "));
            return;
        }
    }
}

void aw_warn_of_text(json_t *warnings, struct aw_arena *arena, const char *path,
                     const struct slot *slot, bool is_key)
{
    warn_of_string(warnings, arena, path, slot, is_key);
    for (size_t i = 0; i < slot->form_count; i++)
        warn_of_coarse_unit(warnings, arena, path, slot->forms[i], is_key);
}

struct survey {
    json_t *warnings;
    struct aw_arena *arena;
    const char *topic;
    struct aw_table dropped; /* a field's name -> the path at which it is dropped */
    struct aw_table seen;
};

static const char *dropped_namesake(const struct survey *survey, const struct strand *strand)
{
    const char *path = aw_named_get(&survey->dropped, strand->own_name);
    for (size_t i = 0; path == NULL && i < strand->former_name_count; i++)
        path = aw_named_get(&survey->dropped, strand->former_names[i]);
    return path;
}

/* Follows the input's shapes, since a field also survives inside a text form. */
static void survey_shape(struct survey *survey, const char *path, const struct shape *shape)
{
    shape = shape->uncast != NULL ? shape->uncast : shape;
    for (size_t i = 0; i < shape->variant_count; i++) {
        const struct variant *variant = shape->variants[i];
        if (variant->element != NULL)
            survey_shape(survey, path, variant->element);
        if (variant->strand_count == 0 ||
            !aw_set_add(&survey->seen, survey->arena, AW_BYTES_OF(variant)))
            continue;
        for (size_t j = 0; j < variant->strand_count; j++) {
            const struct strand *strand = &variant->strands[j];
            const char *inner = aw_path_join(survey->arena, path, strand->own_name);
            const char *dropped = strand->is_computed ? NULL : dropped_namesake(survey, strand);
            if (dropped != NULL) {
                warn(survey->warnings, "dropped", inner,
                     json_sprintf("`%s` is dropped from %s, but survives as `%s`; if it must not "
                                  "leave, drop that too",
                                  dropped, survey->topic, inner));
            }
            survey_shape(survey, inner, strand->shape);
        }
    }
}

void aw_warn_of_survivors(json_t *warnings, struct aw_arena *arena, const struct subject *subject)
{
    const struct aw_selection *selection = &subject->input->selection;
    struct survey survey = {.warnings = warnings, .arena = arena, .topic = subject->input->topic};
    for (size_t i = 0; i < selection->drop_count; i++)
        aw_named_put(&survey.dropped, arena, aw_simple_name(selection->drops[i]),
                     selection->drops[i]);
    if (selection->drop_count > 0)
        survey_shape(&survey, "", subject->selected);
}
