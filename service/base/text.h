/* Text for people to read: safe characters, times, JSON and spelling suggestions. */
#pragma once

#include <jansson.h>

#include "lib/base/arena.h"
#include "lib/base/buffer.h"
#include "lib/base/error.h"

#define TEXT_MASK "[hidden]"

static inline bool text_continues_character(uint8_t byte)
{
    return (byte & 0xC0U) == 0x80U;
}

bool text_is_utf8(const char *text, size_t length);

/* Appends the first character of `text`, or an escape for its first byte if that starts a control
 * character or invalid UTF-8. Returns the number of bytes taken. */
size_t text_append_character(struct aw_buffer *out, const char *text);

/* `flags` are jansson's. */
void text_append_json(struct aw_buffer *out, const json_t *json, size_t flags);

/* Compact, and in `arena`. Takes the reference. */
const char *text_of_json(struct aw_arena *arena, json_t *json);

struct time_text {
    char text[48];
};

/* RFC 3339 in UTC, with milliseconds. */
struct time_text text_of_time(int64_t wall_ms);

/* The index of `word` in a list that ends with NULL, or -1. */
int text_find_word(const char *const *words, const char *word);

/* Appends "a, b or c". */
void text_append_choices(struct aw_buffer *out, const char *const *words);

/* Adds a line of advice with the nearest of `words` to `wrong`; if none is near and they are few,
 * with all of them. */
void text_suggest(struct aw_error *err, const char *wrong, const char *const *words);
