#include "service/operators/match.h"

/* Appends a text form, and says whether there was one: it is encoded as ["null","string"]. */
static bool append_text(const struct matcher *matcher, const struct aw_program *program,
                        struct aw_bytes body, struct aw_buffer *text, bool *is_null,
                        struct aw_error *err)
{
    size_t start = text->size;
    if (AW_UNLIKELY(!aw_program_run(program, body, matcher->workspace, text, err)))
        return false;
    *is_null = text->data[start] == 0;
    return true;
}

static bool append_result(const struct matcher *matcher, const struct catalog_match_part *part,
                          struct aw_buffer *text, bool *is_null, struct aw_error *err)
{
    struct aw_buffer *result = &matcher->evaluator->scratch;
    result->size = 0;
    enum aw_expr_result outcome = evaluator_encode(matcher->evaluator, part->checked, result, err);
    *is_null = outcome == AW_EXPR_NULL;
    return *is_null ||
           (outcome == AW_EXPR_VALUE &&
            append_text(matcher, part->to_text, aw_buffer_bytes(result), text, is_null, err));
}

enum operator_result match_key(const struct matcher *matcher, const struct row *row,
                               const size_t *shares, struct aw_buffer *text, struct aw_bytes *key,
                               struct aw_error *err)
{
    const struct job_match *match = matcher->match;
    if (match->kind == JOB_MATCH_KEY)
        return record_key_match(matcher->keys, row, matcher->side, text, key, err);
    if (match->kind == JOB_MATCH_NONE) {
        *key = aw_bytes_of_text("");
        return OPERATOR_DONE;
    }
    const struct catalog_match_half *half =
        shares != NULL ? &matcher->planned->stream : &matcher->planned->side;
    enum operator_result loaded = half->scope != NULL
                                      ? evaluator_load(matcher->evaluator, half->scope, row, err)
                                      : OPERATOR_DONE;
    if (AW_UNLIKELY(loaded != OPERATOR_DONE))
        return loaded;
    bool reads_row = shares != NULL && matcher->follows_others;
    /* Each part carries its length, so ("a", "bc") is not ("ab", "c"). */
    bool is_null = false;
    text->size = 0;
    for (size_t i = 0; i < match->path_count && !is_null; i++) {
        if (half->parts[i].checked != NULL) {
            if (!append_result(matcher, &half->parts[i], text, &is_null, err))
                return evaluator_condemn(matcher->evaluator, row, err);
            continue;
        }
        size_t share = shares != NULL ? shares[i] : 0;
        const struct catalog_entry *entry = row->entries[share];
        is_null = entry == NULL;
        if (!is_null && !append_text(matcher, entry->match_programs[matcher->side][i],
                                     reads_row ? row->shares[share].record : row_own_value(row),
                                     text, &is_null, err))
            return OPERATOR_BAD;
    }
    *key = is_null ? (struct aw_bytes){0} : aw_buffer_bytes(text);
    return OPERATOR_DONE;
}
