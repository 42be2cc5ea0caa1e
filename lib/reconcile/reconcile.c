/* The steps in order: fold each subject, select, merge, name. */
#include "lib/reconcile/draft.h"

#include <stdlib.h>

#include "lib/reconcile/computed.h"
#include "lib/reconcile/properties.h"
#include "lib/reconcile/select.h"
#include "lib/reconcile/support.h"

static struct subject *split_subjects(struct aw_arena *arena,
                                      const struct aw_reconcile_request *request, size_t *count)
{
    struct subject *subjects = NULL;
    for (size_t i = 0; i < request->input_count; i++) {
        const struct aw_reconcile_input *input = &request->inputs[i];
        for (size_t first = 0, end = 0; first < input->writer_count; first = end) {
            while (end < input->writer_count &&
                   aw_same_name(input->writers[end].subject, input->writers[first].subject))
                end++;
            struct subject subject = {.input = input,
                                      .input_index = i,
                                      .first_writer = first,
                                      .writer_count = end - first};
            AW_PUSH(arena, subjects, *count, subject);
        }
    }
    return subjects;
}

static bool select_subject(struct aw_arena *arena, struct subject *subject, struct aw_error *err)
{
    const struct aw_selection *selection = &subject->input->selection;
    struct aw_selection casts = {.casts = selection->casts, .cast_count = selection->cast_count};
    subject->selected = aw_select(arena, subject->whole, selection, err);
    if (subject->selected != NULL)
        subject->selected = aw_add_computed(arena, subject->selected, err);
    if (subject->selected != NULL)
        subject->cast_only = aw_select(arena, subject->whole, &casts, err);
    return subject->cast_only != NULL;
}

/* The subjects from `first` on that have one selection: an input's, or a pattern's. */
static size_t count_selected_alike(const struct subject *first, const struct subject *end)
{
    const struct subject *next = first;
    const char *pattern = first->input->pattern;
    while (next < end && (next->input == first->input ||
                          (pattern != NULL && aw_same_name(next->input->pattern, pattern))))
        next++;
    return (size_t)(next - first);
}

static bool blame_setting(const struct subject *subject, struct aw_error *err)
{
    if (subject->input->setting != NULL)
        aw_error_prefix(err, "%s", subject->input->setting);
    return false;
}

static void number_shares(struct aw_arena *arena, struct aw_reconcile_detail *detail)
{
    const struct aw_reconcile_request *request = &detail->request;
    size_t *shares = aw_arena_allocate(arena, request->input_count, sizeof *shares);
    detail->shares = shares;
    detail->share_count = 1;
    for (size_t i = 0; i < request->input_count; i++) {
        if (request->inputs[i].role != AW_ROLE_INPUT)
            shares[i] = detail->share_count++;
    }
}

bool aw_prepare_subjects(struct aw_arena *arena, struct aw_reconcile_detail *detail,
                         struct aw_error *err)
{
    const struct aw_reconcile_request *request = &detail->request;
    for (size_t i = 0; i < request->input_count; i++) {
        if (request->inputs[i].writer_count == 0)
            return AW_FAIL(err, AW_ERROR_SCHEMA, "%s has no schema", request->inputs[i].topic);
    }
    struct subject *subjects = split_subjects(arena, request, &detail->subject_count);
    detail->subjects = subjects;
    if (subjects == NULL)
        return AW_FAIL(err, AW_ERROR_USAGE, "there are no inputs to reconcile");
    for (size_t i = 0; i < detail->subject_count; i++) {
        subjects[i].whole =
            aw_fold(arena, &subjects[i], request->combination != AW_COMBINE_KEYS, err);
        if (subjects[i].whole == NULL)
            return false;
    }
    for (size_t i = 0, count = 0; i < detail->subject_count; i += count) {
        count = count_selected_alike(&subjects[i], subjects + detail->subject_count);
        if (!aw_selection_check(&subjects[i], count, err))
            return blame_setting(&subjects[i], err);
    }
    for (size_t i = 0; i < detail->subject_count; i++) {
        if (!select_subject(arena, &subjects[i], err))
            return blame_setting(&subjects[i], err);
    }
    return true;
}

/* The next start reads what is published, so it must be within the limits of any schema. */
static bool check_readable(const json_t *schema, struct aw_error *err)
{
    char *text = json_dumps(schema, JSON_COMPACT | JSON_ENCODE_ANY);
    struct aw_arena scratch = {0};
    bool readable = aw_schema_parse(&scratch, aw_bytes_of_text(text), NULL, err) != NULL;
    aw_arena_free(&scratch);
    free(text);
    if (!readable) {
        aw_error_prefix(err, "the output schema");
        aw_error_advise(err, "keep less of the inputs, with `fields` or `drop`");
    }
    return readable;
}

static bool equals_published(const json_t *schema, const struct aw_type *published)
{
    json_t *old = published != NULL ? aw_schema_to_json(published) : NULL;
    bool equal = json_equal(schema, old);
    json_decref(old);
    return equal;
}

static const int *list_owners(struct aw_arena *arena, const struct form *top)
{
    int *owners = aw_arena_allocate(arena, top->type.count, sizeof *owners);
    for (size_t i = 0; i < top->type.count; i++)
        owners[i] = top->columns[i].owner;
    return owners;
}

bool aw_reconcile(struct aw_arena *arena, const struct aw_reconcile_request *request,
                  struct aw_reconciled *result, struct aw_error *err)
{
    struct aw_reconcile_detail *detail = aw_arena_allocate(arena, 1, sizeof *detail);
    detail->request = *request;
    if (!aw_prepare_subjects(arena, detail, err))
        return false;
    number_shares(arena, detail);
    if (!aw_fold_output_computed(arena, detail, err))
        return false;
    detail->top = aw_merge(arena, detail, err);
    if (detail->top == NULL)
        return false;
    aw_settle_properties(arena, detail->top, request->combination == AW_COMBINE_KEYS);
    *result = (struct aw_reconciled){.output = aw_name_types(arena, detail->top),
                                     .share_count = detail->share_count,
                                     .shares = detail->shares,
                                     .detail = detail};
    if (detail->share_count > 1)
        result->owners = list_owners(arena, detail->top->forms[0]);

    json_t *schema = aw_schema_to_json(result->output);
    result->changed = !equals_published(schema, request->published);
    bool readable = !result->changed || check_readable(schema, err);
    json_decref(schema);
    return readable;
}
