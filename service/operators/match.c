#include "service/operators/match.h"

#include "service/operators/decode.h"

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

enum operator_result match_record_key(const struct matcher *matcher, const struct row *row,
                                      struct aw_buffer *text, struct aw_bytes *key,
                                      struct aw_error *err)
{
    *key = row->record->key;
    if (key->data == NULL || !matcher->decodes_keys)
        return OPERATOR_DONE;
    const struct catalog_entry *entry = NULL;
    struct aw_bytes body;
    enum operator_result result = decode_part(row, CATALOG_KEY, &entry, &body, err);
    if (result != OPERATOR_DONE)
        return result;
    bool is_null = false;
    text->size = 0;
    if (!append_text(matcher, entry->text_program, body, text, &is_null, err)) {
        aw_error_prefix(err, "its key");
        return OPERATOR_BAD;
    }
    *key = is_null ? (struct aw_bytes){0} : aw_buffer_bytes(text);
    return OPERATOR_DONE;
}

enum operator_result match_key(const struct matcher *matcher, const struct row *row,
                               const size_t *shares, struct aw_buffer *text, struct aw_bytes *key,
                               struct aw_error *err)
{
    const struct job_match *match = matcher->match;
    if (match->kind == JOB_MATCH_KEY)
        return match_record_key(matcher, row, text, key, err);
    if (match->kind == JOB_MATCH_NONE) {
        *key = aw_bytes_of_text("");
        return OPERATOR_DONE;
    }
    /* Each part carries its length, so ("a", "bc") is not ("ab", "c"). */
    bool is_null = false;
    text->size = 0;
    for (size_t i = 0; i < match->path_count && !is_null; i++) {
        size_t share = shares != NULL ? shares[i] : 0;
        const struct catalog_entry *entry = row->entries[share];
        is_null = entry == NULL;
        if (!is_null && !append_text(matcher, entry->match_programs[matcher->side][i],
                                     row->shares[share].record, text, &is_null, err))
            return OPERATOR_BAD;
    }
    *key = is_null ? (struct aw_bytes){0} : aw_buffer_bytes(text);
    return OPERATOR_DONE;
}
