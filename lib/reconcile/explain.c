#include "lib/reconcile/explain.h"

#include "lib/reconcile/changes.h"
#include "lib/reconcile/support.h"
#include "lib/reconcile/warnings.h"

enum {
    MOST_CHANGES_BLAMED = 6,
    MOST_FIELDS_REPEATED = 5000, /* beyond this, a shared type is not spelt out again */
};

struct explainer {
    struct aw_arena arena;
    const struct aw_reconcile_detail *detail;
    json_t *fields;
    json_t *dropped;
    json_t *warnings;
    struct aw_table open;       /* the records being listed, and those that led back to one */
    struct aw_table warned;     /* records */
    struct aw_table enum_words; /* (an output enum's symbols, variant) -> its conversion */
};

/* The way to a field, from its innermost name. */
struct step {
    const struct step *outer;
    const struct column *column;
};

static const char *leaf_conversion(const struct aw_type *to, const struct variant *variant)
{
    bool copied = variant->leaves.count > 0;
    bool held = true;
    for (size_t i = 0; i < variant->leaves.count; i++) {
        copied &= aw_type_identical(variant->leaves.types[i], to);
        held &= aw_leaf_holds(to, variant->leaves.types[i]);
    }
    if (copied)
        return "copy";
    if (aw_is_bare_string(to))
        return "text";
    return held ? "widen" : "convert";
}

/* An enum can be long, and used by thousands of fields. */
static const char *enum_conversion(struct explainer *explainer, const struct aw_type *to,
                                   const struct variant *variant)
{
    const void *pair[] = {to->symbols, variant};
    const char *word = aw_table_get(&explainer->enum_words, AW_BYTES_OF(pair));
    if (word == NULL) {
        word = leaf_conversion(to->unrepaired != NULL ? to->unrepaired : to, variant);
        aw_table_put(&explainer->enum_words, &explainer->arena, AW_BYTES_OF(pair), (void *)word);
    }
    return word;
}

/* Of a union, the first conversion that is not a copy. */
static const char *conversion(struct explainer *explainer, const struct slot *slot,
                              const struct shape *shape)
{
    if (shape->uncast != NULL)
        return "cast";
    for (size_t i = 0; i < shape->variant_count; i++) {
        const struct variant *variant = shape->variants[i];
        const struct form **entry = aw_table_get(&slot->form_of, AW_BYTES_OF(variant));
        const struct form *form = entry != NULL ? *entry : slot->forms[0];
        const char *word = "fields";
        if (form->type.kind == AW_ENUM)
            word = enum_conversion(explainer, &form->type, variant);
        else if (aw_form_converts(form, variant, shape))
            word = leaf_conversion(&form->type, variant);
        else if (form->element != NULL)
            word = conversion(explainer, form->element, variant->element);
        if (strcmp(word, "copy") != 0)
            return word;
    }
    return "copy";
}

static const char *own_path(struct aw_arena *arena, const struct step *step,
                            const struct subject *subject)
{
    if (step == NULL)
        return "";
    return aw_path_join(arena, own_path(arena, step->outer, subject),
                        aw_column_strand(step->column, subject)->own_name);
}

static json_t *explain_shape(struct explainer *explainer, const struct step *step,
                             const struct slot *slot, const struct shape *shape)
{
    const struct member *newest = aw_shape_newest(shape);
    const struct strand *strand =
        step != NULL ? aw_column_strand(step->column, shape->subject) : NULL;
    bool is_computed = strand != NULL && strand->is_computed;
    return json_pack("{s:s, s:s, s:i, s:s}", "path",
                     is_computed ? strand->name : own_path(&explainer->arena, step, shape->subject),
                     "type", aw_type_text(&explainer->arena, newest->type), "version",
                     shape->subject->input->writers[newest->writer].version, "conversion",
                     is_computed                              ? "compute"
                     : step != NULL && step->column->collects ? "collect"
                                                              : conversion(explainer, slot, shape));
}

static json_t *explain_source_field(const struct aw_reconcile_request *request, size_t input)
{
    if (request->inputs[input].role != AW_ROLE_INPUT)
        return json_null();
    return json_pack("{s:s, s:s, s:i, s:s}", "path", "", "type", "string", "version", 0,
                     "conversion", "constant");
}

/* Where an input has several subjects, the first with the field stands for it. */
static void add_field(struct explainer *explainer, json_t *list, const char *path,
                      const struct step *step, const struct slot *slot)
{
    const struct aw_reconcile_request *request = &explainer->detail->request;
    bool is_source_field = step != NULL && step->column->is_source_field;
    json_t *inputs = json_array();
    for (size_t i = 0; i < request->input_count; i++)
        json_array_append_new(inputs,
                              is_source_field ? explain_source_field(request, i) : json_null());
    for (size_t i = slot->shape_count; !is_source_field && i-- > 0;) {
        if (!slot->shapes[i]->subject->is_computed)
            json_array_set_new(inputs, slot->shapes[i]->subject->input_index,
                               explain_shape(explainer, step, slot, slot->shapes[i]));
    }
    json_array_append_new(list,
                          json_pack("{s:s, s:s, s:o}", "path", path, "type",
                                    aw_type_text(&explainer->arena, slot->type), "inputs", inputs));
}

static bool explain_slot(struct explainer *explainer, const char *path, const struct step *step,
                         const struct slot *slot);

/* Returns whether the record leads to a recursive type, and so is not to be listed again. */
static bool explain_record(struct explainer *explainer, const char *path, const struct step *outer,
                           const struct form *form)
{
    struct aw_arena *arena = &explainer->arena;
    if (aw_table_get(&explainer->open, AW_BYTES_OF(form)) != NULL)
        return true;
    aw_table_put(&explainer->open, arena, AW_BYTES_OF(form), explainer);
    if (aw_set_add(&explainer->warned, arena, AW_BYTES_OF(form)))
        aw_warn_of_fields(explainer->warnings, arena, path, form);
    bool recursive = false;
    for (size_t i = 0; i < form->column_count; i++) {
        if (form->columns[i].is_replaced)
            continue;
        struct step step = {outer, &form->columns[i]};
        const char *inner = aw_path_join(arena, path, form->type.fields[i].name);
        add_field(explainer, step.column->is_dropped ? explainer->dropped : explainer->fields,
                  inner, &step, step.column->slot);
        if (!step.column->is_dropped)
            recursive |= explain_slot(explainer, inner, &step, step.column->slot);
    }
    if (!recursive && json_array_size(explainer->fields) < MOST_FIELDS_REPEATED)
        aw_table_put(&explainer->open, arena, AW_BYTES_OF(form), NULL);
    return recursive;
}

static bool explain_slot(struct explainer *explainer, const char *path, const struct step *step,
                         const struct slot *slot)
{
    aw_warn_of_text(explainer->warnings, &explainer->arena, path, slot,
                    explainer->detail->request.combination == AW_COMBINE_KEYS);
    bool recursive = false;
    for (size_t i = 0; i < slot->form_count; i++) {
        if (slot->forms[i]->element != NULL)
            recursive |= explain_slot(explainer, path, step, slot->forms[i]->element);
        else if (slot->forms[i]->type.kind == AW_RECORD)
            recursive |= explain_record(explainer, path, step, slot->forms[i]);
    }
    return recursive;
}

static json_t *explain_sources(const struct aw_reconcile_request *request)
{
    json_t *sources = json_array();
    for (size_t i = 0; i < request->input_count; i++) {
        const struct aw_reconcile_input *input = &request->inputs[i];
        json_array_append_new(sources,
                              json_pack("{s:s?, s:s?, s:b, s:s?, s:s?, s:b}", "setting",
                                        input->setting, "pattern", input->pattern, "side",
                                        input->role != AW_ROLE_INPUT, "lookup", input->lookup,
                                        "into", input->into, "collect", input->collects));
    }
    return sources;
}

json_t *aw_reconciled_explain(const struct aw_reconciled *reconciled)
{
    const struct aw_reconcile_detail *detail = reconciled->detail;
    const struct aw_reconcile_request *request = &detail->request;
    struct explainer explainer = {.detail = detail,
                                  .fields = json_array(),
                                  .dropped = json_array(),
                                  .warnings = json_array()};
    if (reconciled->output->kind != AW_RECORD)
        add_field(&explainer, explainer.fields, "", NULL, detail->top);
    explain_slot(&explainer, "", NULL, detail->top);
    for (size_t i = 0; i < detail->subject_count; i++)
        aw_warn_of_survivors(explainer.warnings, &explainer.arena, &detail->subjects[i]);
    aw_arena_free(&explainer.arena);

    json_t *topics = json_array();
    for (size_t i = 0; i < request->input_count; i++)
        json_array_append_new(topics, json_string(request->inputs[i].topic));
    return json_pack(
        "{s:s?, s:o, s:o, s:o, s:o, s:o, s:b, s:o}", "record", reconciled->output->name, "inputs",
        topics, "sources", explain_sources(request), "fields", explainer.fields, "dropped",
        explainer.dropped, "warnings", explainer.warnings, "published", request->published != NULL,
        "changes", aw_list_changes(request->published, reconciled->output));
}

static const char *text_at(const json_t *change, const char *key)
{
    return json_string_value(json_object_get(change, key));
}

/* The changes that BACKWARD refuses, or all if the subject's level must be a stricter one. */
static json_t *changes_to_blame(const struct aw_reconciled *reconciled)
{
    json_t *all = aw_list_changes(reconciled->detail->request.published, reconciled->output);
    json_t *refused = json_array();
    for (size_t i = 0; i < json_array_size(all); i++) {
        if (json_is_false(json_object_get(json_array_get(all, i), "backward")))
            json_array_append(refused, json_array_get(all, i));
    }
    bool any_refused = json_array_size(refused) > 0;
    json_decref(any_refused ? all : refused);
    return any_refused ? refused : all;
}

static void advise_keeping_type(const char *path, const char *published, struct aw_error *err)
{
    struct aw_arena scratch = {0};
    struct aw_error not_castable;
    const char *type = aw_arena_copy_span(&scratch, published, strcspn(published, "?"));
    if (aw_type_from_spelling(&scratch, type, &not_castable) != NULL) {
        aw_error_advise(err,
                        "to keep the published type, `cast` `%s` to %s in the inputs that differ, "
                        "or `rename` or `drop` it there",
                        path, type);
    } else {
        aw_error_advise(err,
                        "to keep the published type, `rename` or `drop` `%s` in the inputs that "
                        "differ",
                        path);
    }
    aw_arena_free(&scratch);
}

static void advise_remedy(const json_t *change, struct aw_error *err)
{
    const char *kind = text_at(change, "kind");
    const char *path = text_at(change, "path");
    const char *from = text_at(change, "from");
    if (strcmp(kind, "renamed") == 0 && *path == '\0') {
        aw_error_advise(err, "to keep the name, set output.record_name to %s, or leave it out",
                        from);
    } else if (strcmp(kind, "removed") == 0) {
        aw_error_advise(
            err,
            "to keep `%s`, undo the `fields`, `drop`, `rename` or `output.drop` that excludes it",
            path);
    } else if (from == NULL || strcmp(kind, "nullable") == 0) {
        aw_error_advise(err, "to leave `%s` out, `drop` it from the inputs that have it", path);
    } else if (*path != '\0') {
        advise_keeping_type(path, from, err);
    }
}

void aw_reconciled_advise_refusal(const struct aw_reconciled *reconciled, const char *subject,
                                  struct aw_error *err)
{
    json_t *changes = changes_to_blame(reconciled);
    size_t count = json_array_size(changes);
    for (size_t i = 0; i < count && i < MOST_CHANGES_BLAMED; i++)
        aw_error_advise(err, "%s", text_at(json_array_get(changes, i), "message"));
    if (count > MOST_CHANGES_BLAMED)
        aw_error_advise(err, "and %zu more, which `plan` lists", count - MOST_CHANGES_BLAMED);
    if (count > 0 && reconciled->detail->request.combination != AW_COMBINE_KEYS)
        advise_remedy(json_array_get(changes, 0), err);
    aw_error_advise(err,
                    "to publish the change, give subject %s a compatibility level that accepts it, "
                    "or write to a new topic and subject",
                    subject);
    json_decref(changes);
}
