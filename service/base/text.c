#include "service/base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <time.h>
#include <unictype.h>
#include <unistr.h>

#include "lib/base/nearest.h"

enum {
    MOST_LISTED = 24,
};

bool text_is_utf8(const char *text, size_t length)
{
    return u8_check((const uint8_t *)text, length) == NULL;
}

/* 0 for a control character, from either the C0 or the C1 range, and for invalid UTF-8. */
static size_t printable_length(const char *text)
{
    ucs4_t character = 0;
    int length = u8_strmbtouc(&character, (const uint8_t *)text);
    return length > 0 && !uc_is_general_category(character, UC_CONTROL) ? (size_t)length : 0;
}

size_t text_append_character(struct aw_buffer *out, const char *text)
{
    size_t length = printable_length(text);
    if (length > 0)
        aw_buffer_append(out, text, length);
    else if (*text == '\n')
        aw_buffer_append_text(out, "\\n");
    else
        aw_buffer_printf(out, "\\x%02x", (uint8_t)*text);
    return MAX(length, 1);
}

static int append_chunk(const char *chunk, size_t size, void *out)
{
    aw_buffer_append(out, chunk, size);
    return 0;
}

void text_append_json(struct aw_buffer *out, const json_t *json, size_t flags)
{
    (void)json_dump_callback(json, append_chunk, out, flags | JSON_ENCODE_ANY);
}

const char *text_of_json(struct aw_arena *arena, json_t *json)
{
    char *text = json_dumps(json, JSON_COMPACT | JSON_ENCODE_ANY);
    json_decref(json);
    aw_arena_defer(arena, free, text);
    return text;
}

struct time_text text_of_time(int64_t wall_ms)
{
    struct time_text result = {{0}};
    time_t seconds = wall_ms / 1000;
    struct tm parts = {0};
    (void)gmtime_r(&seconds, &parts);
    size_t length = strftime(result.text, sizeof result.text, "%Y-%m-%dT%H:%M:%S", &parts);
    (void)snprintf(result.text + length, sizeof result.text - length, ".%03dZ",
                   (int)(wall_ms % 1000));
    return result;
}

int text_find_word(const char *const *words, const char *word)
{
    for (int i = 0; words[i] != NULL; i++) {
        if (strcmp(words[i], word) == 0)
            return i;
    }
    return -1;
}

void text_append_choices(struct aw_buffer *out, const char *const *words)
{
    for (size_t i = 0; words[i] != NULL; i++) {
        if (i > 0)
            aw_buffer_append_text(out, words[i + 1] != NULL ? ", " : " or ");
        aw_buffer_printf(out, "`%s`", words[i]);
    }
}

void text_suggest(struct aw_error *err, const char *wrong, const char *const *words)
{
    const char *nearest = aw_nearest_word(wrong, words);
    size_t count = 0;
    while (words[count] != NULL)
        count++;
    if (nearest != NULL) {
        aw_error_advise(err, "did you mean `%s`?", nearest);
    } else if (count > 0 && count <= MOST_LISTED) {
        struct aw_buffer choices = {0};
        text_append_choices(&choices, words);
        aw_error_advise(err, "use %s", aw_buffer_text(&choices));
        aw_buffer_free(&choices);
    }
}
