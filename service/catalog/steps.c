#include "service/catalog/steps.h"

struct aw_input_range steps_entry_range(const struct catalog_topic *inputs, size_t count,
                                        size_t index)
{
    struct aw_input_range range = {.first = index, .count = 1};
    while (index + range.count < count &&
           inputs[index + range.count].settings == inputs[index].settings)
        range.count++;
    return range;
}

struct aw_input_range steps_stream_range(const struct catalog_topic *inputs, size_t count)
{
    struct aw_input_range range = {0};
    for (size_t i = 0; i < count; i++) {
        if (inputs[i].settings->role == JOB_INPUT && range.count++ == 0)
            range.first = i;
    }
    return range;
}

static const struct catalog_step *check_step(struct scope *scope, const struct job_step *settings,
                                             struct aw_error *err)
{
    struct aw_arena *arena = scope->owner->arena;
    struct catalog_step *step = aw_arena_allocate(arena, 1, sizeof *step);
    *step = (struct catalog_step){.settings = settings, .scope = scope};
    if (settings->where != NULL &&
        (step->where = scope_check(scope, settings->where, true, err)) == NULL)
        return NULL;
    step->computed = aw_arena_allocate(arena, settings->compute.count, sizeof *step->computed);
    for (size_t i = 0; i < settings->compute.count; i++) {
        step->computed[i] = scope_check(scope, settings->compute.items[i].expr, false, err);
        if (step->computed[i] == NULL)
            return NULL;
    }
    return step;
}

/* With no `step`, only their names. */
static struct aw_computed_list list_computed(struct aw_arena *arena,
                                             const struct job_step *settings,
                                             const struct catalog_step *step)
{
    struct aw_computed *items = aw_arena_allocate(arena, settings->compute.count, sizeof *items);
    for (size_t i = 0; i < settings->compute.count; i++) {
        items[i].name = settings->compute.items[i].name;
        items[i].type = step != NULL ? aw_expr_type(step->computed[i]->program) : NULL;
    }
    return (struct aw_computed_list){items, settings->compute.count};
}

static struct aw_reconcile_input *with_computed(struct aw_arena *arena, const struct steps *steps,
                                                const struct catalog_topic *topics,
                                                const struct aw_reconcile_request *request)
{
    struct aw_reconcile_input *inputs =
        aw_arena_allocate(arena, request->input_count, sizeof *inputs);
    for (size_t i = 0; i < request->input_count; i++) {
        inputs[i] = request->inputs[i];
        inputs[i].computed = list_computed(arena, &topics[i].settings->step, steps->inputs[i]);
    }
    return inputs;
}

static bool check_inputs(struct steps *steps, struct scopes *scopes,
                         const struct catalog_topic *topics, struct aw_reconcile_request *request,
                         struct aw_error *err)
{
    struct aw_arena *arena = scopes->arena;
    request->inputs = with_computed(arena, steps, topics, request);
    if (!aw_fold_inputs(arena, request, &scopes->folded[AW_EXPR_ROW], err))
        return false;
    for (size_t i = 0; i < request->input_count;) {
        struct aw_input_range range = steps_entry_range(topics, request->input_count, i);
        const struct job_step *settings = &topics[i].settings->step;
        const struct catalog_step *step = NULL;
        if (job_step_is_used(settings) &&
            (step = check_step(scope_of_inputs(scopes, range), settings, err)) == NULL)
            return false;
        while (i < range.first + range.count)
            steps->inputs[i++] = step;
    }
    request->inputs = with_computed(arena, steps, topics, request);
    return true;
}

bool steps_reconcile(struct steps *steps, struct scopes *scopes, const struct catalog_topic *topics,
                     struct aw_reconcile_request *request, struct aw_reconciled *reconciled,
                     struct aw_error *err)
{
    struct aw_arena *arena = scopes->arena;
    const struct job_step *output = &scopes->job->output.step;
    steps->inputs = aw_arena_allocate(arena, request->input_count, sizeof *steps->inputs);
    if (job_has_expressions(scopes->job) && !check_inputs(steps, scopes, topics, request, err))
        return false;
    request->computed = list_computed(arena, output, NULL);
    bool computes = request->computed.count > 0;
    struct aw_reconciled *row = computes ? aw_arena_allocate(arena, 1, sizeof *row) : reconciled;
    if (!aw_reconcile(arena, request, row, err))
        return false;
    if (!job_step_is_used(output))
        return true;
    struct aw_input_range stream = steps_stream_range(topics, request->input_count);
    steps->output =
        check_step(scope_of_row(scopes, row, stream, row->share_count - computes), output, err);
    if (steps->output == NULL)
        return false;
    request->computed = list_computed(arena, output, steps->output);
    return !computes || aw_reconcile(arena, request, reconciled, err);
}

static json_t *explain_expression(const struct checked_expr *checked)
{
    return json_pack("{s:s, s:s}", "setting", checked->expr->setting, "text", checked->expr->text);
}

static void explain_step(const struct catalog_step *step, json_t *list)
{
    if (step->where != NULL)
        json_array_append_new(list, explain_expression(step->where));
    for (size_t i = 0; i < step->settings->compute.count; i++) {
        struct aw_buffer type = {0};
        aw_type_describe(aw_expr_type(step->computed[i]->program), &type);
        json_t *entry = explain_expression(step->computed[i]);
        json_object_set_new(entry, "field", json_string(step->settings->compute.items[i].name));
        json_object_set_new(entry, "type", json_string(aw_buffer_text(&type)));
        json_array_append_new(list, entry);
        aw_buffer_free(&type);
    }
}

void steps_explain(const struct steps *steps, size_t input_count, json_t *explanation)
{
    json_t *list = json_array();
    for (size_t i = 0; i < input_count; i++) {
        if (steps->inputs[i] != NULL && (i == 0 || steps->inputs[i] != steps->inputs[i - 1]))
            explain_step(steps->inputs[i], list);
    }
    if (steps->output != NULL)
        explain_step(steps->output, list);
    json_object_set_new(explanation, "expressions", list);
}
