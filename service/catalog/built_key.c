#include "service/catalog/built_key.h"

#include "lib/reconcile/built_key.h"
#include "lib/reconcile/fixed_key.h"
#include "lib/reconcile/stand_in.h"
#include "service/catalog/written_keys.h"

struct planner {
    struct scopes *scopes;
    const struct steps *steps;
    struct key_readings *keys;
    struct built_key *key;
    struct aw_error *err;
};

/* Notes which entries of a `compute` the scope reads, for a record of `input`. */
static void note_needed(const struct scope *scope, size_t input, bool of_output, bool *is_needed)
{
    for (size_t s = 0; scope != NULL && s < scope->source_count; s++) {
        const struct scope_source *source = &scope->sources[s];
        for (size_t i = 0; source->root == AW_EXPR_ROW && i < source->count; i++) {
            struct aw_origin origin = aw_found_origin(&source->values[i], input);
            if (origin.is_computed && (of_output ? origin.is_of_output : origin.input == input))
                is_needed[origin.computed] = true;
        }
    }
}

/* In a scope of their own, so that nothing else is read. With no `is_needed`, all. */
static bool check_stage(struct key_stage *stage, struct scope *scope,
                        const struct job_expressions *list, const bool *is_needed,
                        struct aw_error *err)
{
    stage->count = list->count;
    stage->exprs = aw_arena_allocate(scope->owner->arena, list->count, sizeof *stage->exprs);
    for (size_t i = 0; i < list->count; i++) {
        if (is_needed != NULL && !is_needed[i])
            continue;
        stage->scope = scope;
        if ((stage->exprs[i] = scope_check(scope, list->items[i].expr, false, err)) == NULL)
            return false;
    }
    return true;
}

static bool check_output_stage(const struct planner *planner, struct key_stage *stage)
{
    const struct catalog_step *step = planner->steps->output;
    if (step == NULL)
        return true;
    const struct job_expressions *list = &step->settings->compute;
    bool *is_needed = aw_arena_allocate(planner->scopes->arena, list->count, sizeof *is_needed);
    note_needed(planner->key->own.scope, 0, true, is_needed);
    struct scope *scope = scope_of_row(planner->scopes, step->scope->row, step->scope->inputs,
                                       step->scope->share_count);
    return check_stage(stage, scope, list, is_needed, planner->err);
}

/* For the topics of one entry of the job. */
static bool check_input_stage(const struct planner *planner, struct aw_input_range range,
                              struct key_stage *stages)
{
    const struct job_expressions *list = &planner->keys->topics[range.first].settings->step.compute;
    bool *is_needed = aw_arena_allocate(planner->scopes->arena, list->count, sizeof *is_needed);
    for (size_t input = range.first; input < range.first + range.count; input++) {
        note_needed(stages[KEY_STAGE_OUTPUT].scope, input, false, is_needed);
        note_needed(stages[KEY_STAGE_KEY].scope, input, false, is_needed);
    }
    stages[KEY_STAGE_INPUT] = (struct key_stage){0};
    return check_stage(&stages[KEY_STAGE_INPUT], scope_of_inputs(planner->scopes, range), list,
                       is_needed, planner->err);
}

/* A side's field is the key's namesake only if the side is found by that key. */
static const struct aw_mapping *map_stand_in(const struct planner *planner, size_t input,
                                             struct aw_origin origin, struct key_stand_in *stand_in)
{
    struct aw_arena *arena = planner->scopes->arena;
    const struct key_readings *keys = planner->keys;
    if (origin.is_topic) {
        stand_in->kind = STAND_IN_TOPIC;
        return aw_stand_in_topic(arena, keys->topics[input].name);
    }
    if (origin.strand == NULL)
        return NULL;
    if (origin.is_computed && (origin.is_of_output || origin.input == input)) {
        stand_in->kind = STAND_IN_COMPUTED;
        stand_in->stage = origin.is_of_output ? KEY_STAGE_OUTPUT : KEY_STAGE_INPUT;
        stand_in->computed = origin.computed;
        return aw_stand_in_computed(arena, origin);
    }
    bool shares_key =
        origin.input == input || keys->topics[origin.input].settings->match.kind == JOB_MATCH_KEY;
    stand_in->kind = STAND_IN_KEY;
    return shares_key && !origin.is_computed && keys->keys[input].type != NULL
               ? aw_stand_in_key(arena, origin, &keys->folded[input])
               : NULL;
}

static bool reads_the_moment(const struct key_stage *stage)
{
    bool reads = false;
    for (size_t i = 0; i < stage->count; i++) {
        for (size_t k = 0; stage->exprs[i] != NULL && k < stage->exprs[i]->expr->reference_count;
             k++) {
            enum aw_expr_root root = stage->exprs[i]->expr->references[k].root;
            reads |= root != AW_EXPR_ROW && root != AW_EXPR_KEY && root != AW_EXPR_TOPIC &&
                     root != AW_EXPR_PARTITION && root != AW_EXPR_VARS;
        }
    }
    return reads;
}

static bool add_stand_ins(const struct planner *planner, size_t input, struct key_recipe *recipe,
                          struct key_stage *stage)
{
    struct aw_arena *arena = planner->scopes->arena;
    recipe->needs_more_than_key |= reads_the_moment(stage);
    for (size_t s = 0; stage->scope != NULL && s < stage->scope->source_count; s++) {
        const struct scope_source *source = &stage->scope->sources[s];
        recipe->reads_event |= source->root == AW_EXPR_EVENT;
        for (size_t i = 0; source->root == AW_EXPR_ROW && i < source->count; i++) {
            struct aw_origin origin = aw_found_origin(&source->values[i], input);
            planner->key->reads_sides |= source->share != 0 && !origin.is_of_output;
            struct key_stand_in stand_in = {.place = {s, i}};
            const struct aw_mapping *mapping = map_stand_in(planner, input, origin, &stand_in);
            recipe->needs_more_than_key |= mapping == NULL;
            if (mapping == NULL)
                continue;
            if ((stand_in.program = aw_program_compile(arena, mapping, planner->err)) == NULL)
                return false;
            recipe->reads_record_key |= stand_in.kind == STAND_IN_KEY;
            AW_PUSH(arena, stage->stand_ins, stage->stand_in_count, stand_in);
        }
    }
    return true;
}

static bool make_recipe(const struct planner *planner, size_t input, const struct key_stage *stages)
{
    struct key_recipe *recipe = aw_arena_allocate(planner->scopes->arena, 1, sizeof *recipe);
    planner->keys->keys[input].recipe = recipe;
    recipe->step = planner->steps->inputs[input];
    for (size_t i = 0; i < KEY_STAGE_COUNT; i++) {
        recipe->stages[i] = stages[i];
        if (!add_stand_ins(planner, input, recipe, &recipe->stages[i]))
            return false;
    }
    return true;
}

struct built_key *built_key_check(struct scopes *scopes, const struct steps *steps,
                                  const struct aw_reconciled *row, struct key_readings *keys,
                                  struct aw_error *err)
{
    const struct job_key *settings = &scopes->job->output.key;
    struct built_key *key = aw_arena_allocate(scopes->arena, 1, sizeof *key);
    *key = (struct built_key){.is_record = settings->is_record, .share_count = row->share_count};
    const struct planner planner = {scopes, steps, keys, key, err};
    struct aw_input_range stream = steps_stream_range(keys->topics, keys->count);
    key->side_count = keys->count - stream.count;
    struct key_stage stages[KEY_STAGE_COUNT] = {0};
    if (!check_stage(&key->own, scope_of_row(scopes, row, stream, row->share_count),
                     &settings->parts, NULL, err) ||
        !check_output_stage(&planner, &stages[KEY_STAGE_OUTPUT]))
        return NULL;
    stages[KEY_STAGE_KEY] = key->own;
    for (size_t input = stream.first; input < stream.first + stream.count;) {
        struct aw_input_range range = steps_entry_range(keys->topics, keys->count, input);
        if (!check_input_stage(&planner, range, stages))
            return NULL;
        for (; input < range.first + range.count; input++) {
            if (!make_recipe(&planner, input, stages))
                return NULL;
        }
    }
    return key;
}

bool built_key_reconcile(struct built_key *key, const struct job *job,
                         const struct aw_type *published, struct aw_reconciled *keys,
                         struct aw_arena *arena, struct aw_error *err)
{
    struct aw_computed *parts = aw_arena_allocate(arena, key->own.count, sizeof *parts);
    for (size_t i = 0; i < key->own.count; i++)
        parts[i] = (struct aw_computed){job->output.key.parts.items[i].name,
                                        aw_expr_type(key->own.exprs[i]->program)};
    if (!aw_reconcile_built_key(arena, (struct aw_computed_list){parts, key->own.count}, published,
                                keys, err) ||
        !written_keys_fix(keys, "output.key builds it", arena, err))
        return false;
    const struct aw_mapping *mapping = aw_written_key_mapping(arena, keys, 0, 0, err);
    key->entry.program = mapping != NULL ? aw_program_compile(arena, mapping, err) : NULL;
    return key->entry.program != NULL;
}

void built_key_explain(const struct built_key *key, json_t *explanation)
{
    for (size_t i = 0; key != NULL && i < key->own.count; i++) {
        const struct checked_expr *part = key->own.exprs[i];
        struct aw_buffer type = {0};
        aw_type_describe(aw_expr_type(part->program), &type);
        aw_buffer_append_text(&type, key->is_record ? "" : " as text");
        json_array_append_new(json_object_get(explanation, "expressions"),
                              json_pack("{s:s, s:s, s:s}", "setting", part->expr->setting, "text",
                                        part->expr->text, "type", aw_buffer_text(&type)));
        aw_buffer_free(&type);
    }
}
