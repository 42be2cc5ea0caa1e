/* What an enrichment's records are matched by. */
#include "service/engine/enrich.h"

/* Appends a text form, and says whether there was one: it is encoded as ["null","string"]. */
static enum step append_text(struct engine *engine, const struct aw_program *program,
                             struct aw_bytes body, struct aw_buffer *text, bool *is_null)
{
    size_t start = text->size;
    if (AW_UNLIKELY(!aw_program_run(program, body, engine->workspace, text, engine->err)))
        return STEP_BAD;
    *is_null = text->data[start] == 0;
    return STEP_DONE;
}

enum step enrich_record_key(struct engine *engine, struct lane *lane, const struct record *record,
                            struct headers headers, struct aw_buffer *text, struct aw_bytes *key)
{
    *key = record->key;
    if (key->data == NULL || engine->job->keys != JOB_KEYS_AVRO)
        return STEP_DONE;
    struct resolved resolved;
    enum step step = step_resolve(engine, lane, record, headers, CATALOG_KEY, &resolved);
    if (step != STEP_DONE)
        return step;
    bool is_null = false;
    text->size = 0;
    step = append_text(engine, resolved.entry->text_program, resolved.body, text, &is_null);
    if (step == STEP_DONE)
        *key = is_null ? (struct aw_bytes){0} : aw_buffer_bytes(text);
    else
        aw_error_prefix(engine->err, "its key");
    return step;
}

enum step enrich_match_key(struct engine *engine, struct lane *lane, const struct record *record,
                           struct headers headers, size_t side, const struct resolved *value,
                           struct aw_buffer *text, struct aw_bytes *key)
{
    const struct job_match *match = &engine->job->inputs[side].match;
    if (match->kind == JOB_MATCH_KEY)
        return enrich_record_key(engine, lane, record, headers, text, key);
    if (match->kind == JOB_MATCH_NONE) {
        *key = aw_bytes_of_text("");
        return STEP_DONE;
    }
    /* Each part carries its length, so ("a", "bc") is not ("ab", "c"). */
    const struct aw_program *const *programs =
        value->entry->match_programs[enrich_share(engine->job, side) - 1];
    enum step step = STEP_DONE;
    bool is_null = false;
    text->size = 0;
    for (size_t i = 0; i < match->path_count && step == STEP_DONE && !is_null; i++)
        step = append_text(engine, programs[i], value->body, text, &is_null);
    *key = is_null ? (struct aw_bytes){0} : aw_buffer_bytes(text);
    return step;
}

enum step enrich_check_value(struct engine *engine, const struct resolved *value)
{
    struct aw_share share = {value->entry->program, value->body};
    return aw_share_check(share, engine->workspace, &engine->value, engine->err) ? STEP_DONE
                                                                                 : STEP_BAD;
}
