#include "service/catalog/matches.h"

#include "lib/reconcile/match_forms.h"
#include "lib/reconcile/used_defaults.h"
#include "service/base/text.h"
#include "service/catalog/collected.h"

const char *matches_describe(struct aw_arena *arena, const struct job_input *side)
{
    const struct job_match *match = &side->match;
    const char *text = match->kind == JOB_MATCH_KEY ? "key" : "last event";
    for (size_t i = 0; i < match->path_count; i++) {
        text = aw_arena_printf(arena, "%s%s%s = %s", i > 0 ? text : "", i > 0 ? " and " : "",
                               match->stream_paths[i], match->side_paths[i]);
    }
    return aw_arena_printf(arena, "%s, as of %s", text,
                           side->as_of == JOB_AS_OF_NOW ? "now" : "event_time");
}

static bool blame(const struct job_input *side, const char *half, struct aw_error *err)
{
    aw_error_prefix(err, "%s.match.%s", side->setting, half);
    return false;
}

static struct aw_side_types result_types(const struct catalog_match_part *part,
                                         struct aw_arena *arena)
{
    const struct aw_type *type = aw_expr_type(part->checked->program);
    struct aw_side_types types = {0};
    for (size_t i = 0; i < (type->kind == AW_UNION ? type->count : 1); i++) {
        const struct aw_type *branch = type->kind == AW_UNION ? type->branches[i] : type;
        if (branch->kind != AW_NULL)
            AW_PUSH(arena, types.types, types.count, branch);
    }
    return types;
}

static struct aw_side_types side_types(const struct matches *matches, size_t side, size_t part,
                                       struct aw_arena *arena)
{
    const struct job_match *match = &matches->inputs[side].settings->match;
    if (match->side_exprs[part] == NULL)
        return aw_reconciled_path_types(arena, matches->reconciled, side, match->side_paths[part]);
    return result_types(&matches->sides[matches->reconciled->shares[side] - 1].side.parts[part],
                        arena);
}

static struct aw_side_types stream_types(const struct matches *matches, size_t side, size_t part,
                                         struct aw_arena *arena)
{
    const struct aw_reconciled *reconciled = matches->reconciled;
    const struct job_input *settings = matches->inputs[side].settings;
    const char *path = settings->match.stream_paths[part];
    if (settings->match.stream_exprs[part] != NULL)
        return result_types(&matches->sides[reconciled->shares[side] - 1].stream.parts[part],
                            arena);
    if (settings->role == JOB_SIDE)
        return aw_reconciled_row_types(arena, reconciled, path);
    return aw_reconciled_path_types(
        arena, reconciled, steps_stream_range(matches->inputs, matches->input_count).first, path);
}

/* Of one side's match, the parts that read a writer of `input`. */
static bool compile_side(const struct matches *matches, size_t side, size_t input, size_t writer,
                         struct catalog_events *events, const struct aw_program **programs,
                         struct aw_arena *arena, struct aw_error *err)
{
    const struct aw_reconciled *reconciled = matches->reconciled;
    const struct job_input *settings = matches->inputs[side].settings;
    const struct job_match *match = &settings->match;
    const size_t *shares = matches->shares[reconciled->shares[side] - 1];
    for (size_t i = 0; i < match->path_count; i++) {
        if (input != side && shares[i] != reconciled->shares[input])
            continue;
        if ((input == side ? match->side_exprs : match->stream_exprs)[i] != NULL)
            continue;
        const char *path = input == side ? match->side_paths[i] : match->stream_paths[i];
        struct aw_side_types types = side_types(matches, side, i, arena);
        const struct aw_side_types *sought = input != side ? &types : NULL;
        const struct aw_mapping *mapping =
            input != side && settings->role == JOB_SIDE
                ? aw_reconciled_row_text(arena, reconciled, input, writer, path, sought, err)
                : aw_reconciled_path_text(arena, reconciled, input, writer, path, sought, err);
        programs[i] = mapping != NULL ? aw_program_compile_glance(arena, mapping, err) : NULL;
        if (programs[i] == NULL)
            return blame(settings, input == side ? "side" : "stream", err);
        if (events != NULL)
            events_note_matched(events, mapping);
    }
    return true;
}

const struct aw_program *const *const *matches_compile(const struct matches *matches, size_t input,
                                                       size_t writer, struct catalog_events *events,
                                                       struct aw_arena *arena, struct aw_error *err)
{
    const struct aw_reconciled *reconciled = matches->reconciled;
    const struct aw_program *const **sides =
        aw_arena_allocate(arena, reconciled->share_count - 1, sizeof *sides);
    for (size_t side = 0; side < matches->input_count; side++) {
        if (reconciled->shares[side] == 0)
            continue;
        const struct aw_program **programs = aw_arena_allocate(
            arena, matches->inputs[side].settings->match.path_count, sizeof *programs);
        sides[reconciled->shares[side] - 1] = programs;
        if (!compile_side(matches, side, input, writer, events, programs, arena, err))
            return NULL;
    }
    return sides;
}

static bool find_shares(struct matches *matches, struct aw_arena *arena, struct aw_error *err)
{
    const struct aw_reconciled *reconciled = matches->reconciled;
    const size_t **sides = aw_arena_allocate(arena, reconciled->share_count - 1, sizeof *sides);
    matches->shares = sides;
    for (size_t side = 0; side < matches->input_count; side++) {
        const struct job_input *settings = matches->inputs[side].settings;
        if (settings->role == JOB_INPUT)
            continue;
        const struct job_match *match = &settings->match;
        size_t *shares = aw_arena_allocate(arena, match->path_count, sizeof *shares);
        sides[reconciled->shares[side] - 1] = shares;
        for (size_t i = 0; settings->role == JOB_SIDE && i < match->path_count; i++) {
            if (match->stream_exprs[i] == NULL &&
                !aw_reconciled_row_share(reconciled, side, match->stream_paths[i], &shares[i], err))
                return blame(settings, "stream", err);
        }
    }
    return true;
}

static struct scope *scope_of_half(const struct matches *matches, struct scopes *scopes,
                                   size_t side, bool is_own)
{
    struct aw_input_range inputs = is_own
                                       ? (struct aw_input_range){.first = side, .count = 1}
                                       : steps_stream_range(matches->inputs, matches->input_count);
    if (!is_own && matches->inputs[side].settings->role == JOB_SIDE)
        return scope_of_row(scopes, matches->reconciled, inputs, matches->reconciled->shares[side]);
    inputs.after_casts = true; /* as a plain path is */
    return scope_of_inputs(scopes, inputs);
}

/* The side's own half comes first, since the stream's takes its forms. */
static bool check_half(struct matches *matches, struct scopes *scopes, size_t side, bool is_own,
                       struct aw_error *err)
{
    struct aw_arena *arena = scopes->arena;
    const struct job_match *match = &matches->inputs[side].settings->match;
    struct catalog_side *halves = &matches->sides[matches->reconciled->shares[side] - 1];
    struct catalog_match_half *half = is_own ? &halves->side : &halves->stream;
    struct scope *scope = NULL;
    half->parts = aw_arena_allocate(arena, match->path_count, sizeof *half->parts);
    for (size_t i = 0; i < match->path_count; i++) {
        const struct aw_expr *expr = (is_own ? match->side_exprs : match->stream_exprs)[i];
        if (expr == NULL)
            continue;
        half->scope = scope = scope != NULL ? scope : scope_of_half(matches, scopes, side, is_own);
        struct catalog_match_part *part = &half->parts[i];
        if ((part->checked = scope_check(scope, expr, false, err)) == NULL)
            return false;
        struct aw_side_types types = side_types(matches, side, i, arena);
        const struct aw_mapping *mapping =
            aw_result_text(arena, aw_expr_type(part->checked->program), is_own ? NULL : &types);
        if ((part->to_text = aw_program_compile(arena, mapping, err)) == NULL)
            return false;
    }
    return true;
}

static void note_defaults_of_paths(const struct matches *matches, size_t side, size_t writer,
                                   json_t *defaults)
{
    const struct job_match *match = &matches->inputs[side].settings->match;
    struct aw_arena scratch = {0};
    struct aw_error reported_when_compiled;
    for (size_t i = 0; i < match->path_count; i++) {
        const char *path = match->side_paths[i];
        if (match->side_exprs[i] == NULL)
            aw_note_used_defaults(aw_reconciled_path_text(&scratch, matches->reconciled, side,
                                                          writer, path, NULL,
                                                          &reported_when_compiled),
                                  path, defaults);
    }
    aw_arena_free(&scratch);
}

static const char *describe_types(const struct matches *matches, size_t side,
                                  const struct catalog_step *step, struct aw_arena *arena)
{
    const struct catalog_side *own = &matches->sides[matches->reconciled->shares[side] - 1];
    const struct scope *scopes[] = {step != NULL ? step->scope : NULL, own->side.scope,
                                    own->order.scope};
    size_t writer_count = matches->request->inputs[side].writer_count;
    struct aw_buffer text = {0};
    aw_buffer_append_text(&text, matches->keys[side].signature);
    for (size_t i = 0; i < sizeof scopes / sizeof *scopes; i++) {
        if (scopes[i] != NULL)
            scope_describe_types(scopes[i], side, writer_count, &text);
    }
    json_t *defaults = json_object();
    for (size_t writer = 0; writer < writer_count; writer++)
        note_defaults_of_paths(matches, side, writer, defaults);
    text_append_json(&text, defaults, JSON_SORT_KEYS);
    json_decref(defaults);
    const char *types = aw_arena_copy_text(arena, aw_buffer_text(&text));
    aw_buffer_free(&text);
    return types;
}

static bool check_expressions(struct matches *matches, struct scopes *scopes,
                              const struct steps *steps, struct aw_error *err)
{
    const struct aw_reconciled *reconciled = matches->reconciled;
    matches->sides =
        aw_arena_allocate(scopes->arena, reconciled->share_count - 1, sizeof *matches->sides);
    for (size_t side = 0; side < matches->input_count; side++) {
        if (reconciled->shares[side] == 0)
            continue;
        if (!check_half(matches, scopes, side, true, err) ||
            !check_half(matches, scopes, side, false, err))
            return false;
        struct catalog_side *own = &matches->sides[reconciled->shares[side] - 1];
        const struct job_input *settings = matches->inputs[side].settings;
        if (settings->collects &&
            !collected_check_order(&own->order, scope_of_half(matches, scopes, side, true),
                                   settings, &matches->keys[side], err))
            return false;
        own->types = describe_types(matches, side, steps->inputs[side], scopes->arena);
    }
    return true;
}

bool matches_resolve(struct matches *matches, struct scopes *scopes, const struct steps *steps,
                     struct aw_error *err)
{
    if (!job_has_sides(scopes->job))
        return true;
    struct aw_arena scratch = {0};
    bool ok =
        find_shares(matches, scopes->arena, err) && check_expressions(matches, scopes, steps, err);
    for (size_t i = 0; ok && i < matches->input_count; i++)
        ok = matches_compile(matches, i, 0, NULL, &scratch, err) != NULL;
    aw_arena_free(&scratch);
    return ok;
}

static void warn_of_part(const struct matches *matches, size_t side, size_t part,
                         struct warnings *warnings, struct aw_arena *arena)
{
    const struct job_input *settings = matches->inputs[side].settings;
    const char *unlike = aw_match_unlike_types(arena, stream_types(matches, side, part, arena),
                                               side_types(matches, side, part, arena));
    if (unlike == NULL)
        return;
    warnings_add(
        warnings, arena, "match",
        aw_arena_printf(arena,
                        "%s.match, `%s = %s`, compares %s by text form, so equal values can miss\n"
                        "  give both one type, by `cast` or by a CAST in the match",
                        settings->setting, settings->match.stream_paths[part],
                        settings->match.side_paths[part], unlike));
}

void matches_warn(const struct matches *matches, struct warnings *warnings, struct aw_arena *arena)
{
    for (size_t side = 0; side < matches->input_count; side++) {
        for (size_t part = 0; part < matches->inputs[side].settings->match.path_count; part++)
            warn_of_part(matches, side, part, warnings, arena);
    }
}
