#include "service/job/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <stdlib.h>

#include "service/base/log.h"

struct pattern {
    const char *text;
    pcre2_code *code;
};

static void release(void *code)
{
    pcre2_code_free(code);
}

const struct pattern *pattern_compile(struct aw_arena *arena, const char *text,
                                      struct aw_error *err)
{
    int problem = 0;
    size_t offset = 0;
    pcre2_code *code =
        pcre2_compile((PCRE2_SPTR)text, PCRE2_ZERO_TERMINATED,
                      PCRE2_UTF | PCRE2_ANCHORED | PCRE2_ENDANCHORED, &problem, &offset, NULL);
    if (code == NULL) {
        PCRE2_UCHAR reason[128];
        (void)pcre2_get_error_message(problem, reason, sizeof reason);
        aw_error_set(err, AW_ERROR_USAGE,
                     "`%.200s` is not a regular expression: %s, at offset %zu\n"
                     "  write `.*` for any text and `\\.` for a dot, as in 'orders\\..*'",
                     text, (const char *)reason, offset);
        return NULL;
    }
    aw_arena_defer(arena, release, code);
    struct pattern *pattern = aw_arena_allocate(arena, 1, sizeof *pattern);
    *pattern = (struct pattern){aw_arena_copy_text(arena, text), code};
    return pattern;
}

bool pattern_matches(const struct pattern *pattern, const char *topic)
{
    pcre2_match_data *match = pcre2_match_data_create(1, NULL);
    if (match == NULL)
        abort();
    int result =
        pcre2_match(pattern->code, (PCRE2_SPTR)topic, PCRE2_ZERO_TERMINATED, 0, 0, match, NULL);
    pcre2_match_data_free(match);
    if (result < 0 && result != PCRE2_ERROR_NOMATCH) {
        PCRE2_UCHAR reason[128];
        (void)pcre2_get_error_message(result, reason, sizeof reason);
        log_write(LOG_LEVEL_WARNING,
                  "the pattern `%.200s` could not be tried on the topic %s, which is not read: %s",
                  pattern->text, topic, (const char *)reason);
    }
    return result >= 0;
}
