#include "service/catalog/matches.h"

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

/* Of one side's match, the parts that read a writer of `input`. */
static bool compile_side(const struct matches *matches, size_t side, size_t input, size_t writer,
                         const struct aw_program **programs, struct aw_arena *arena,
                         struct aw_error *err)
{
    const struct aw_reconciled *reconciled = matches->reconciled;
    const struct job_input *settings = matches->inputs[side].settings;
    const struct job_match *match = &settings->match;
    const size_t *shares = matches->shares[reconciled->shares[side] - 1];
    for (size_t i = 0; i < match->path_count; i++) {
        if (input != side && shares[i] != reconciled->shares[input])
            continue;
        const char *path = input == side ? match->side_paths[i] : match->stream_paths[i];
        struct aw_side_types types =
            aw_reconciled_path_types(arena, reconciled, side, match->side_paths[i]);
        const struct aw_side_types *sought = input != side ? &types : NULL;
        const struct aw_mapping *mapping =
            input != side && settings->role == JOB_SIDE
                ? aw_reconciled_row_text(arena, reconciled, input, writer, path, sought, err)
                : aw_reconciled_path_text(arena, reconciled, input, writer, path, sought, err);
        programs[i] = mapping != NULL ? aw_program_compile_glance(arena, mapping, err) : NULL;
        if (programs[i] == NULL)
            return blame(settings, input == side ? "side" : "stream", err);
    }
    return true;
}

const struct aw_program *const *const *matches_compile(const struct matches *matches, size_t input,
                                                       size_t writer, struct aw_arena *arena,
                                                       struct aw_error *err)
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
        if (!compile_side(matches, side, input, writer, programs, arena, err))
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
            if (!aw_reconciled_row_share(reconciled, side, match->stream_paths[i], &shares[i], err))
                return blame(settings, "stream", err);
        }
    }
    return true;
}

bool matches_resolve(struct matches *matches, struct aw_arena *arena, struct aw_error *err)
{
    if (matches->reconciled->share_count == 1)
        return true;
    struct aw_arena scratch = {0};
    bool ok = find_shares(matches, arena, err);
    for (size_t i = 0; ok && i < matches->input_count; i++)
        ok = matches_compile(matches, i, 0, &scratch, err) != NULL;
    aw_arena_free(&scratch);
    return ok;
}
