#include "lib/avro/lenient.h"

#include "lib/base/cursor.h"

enum {
    ESCAPE_SIZE = sizeof "\\u0000" - 1
};

static bool accept_text(struct aw_cursor *in, const char *text)
{
    size_t size = strlen(text);
    return aw_cursor_left(in) >= size && memcmp(in->at, text, size) == 0 &&
           aw_cursor_skip(in, size);
}

/* Steps over an escape from D800 to DFFF whose second digit is one of `digits`. */
static bool accept_surrogate(struct aw_cursor *in, const char *digits)
{
    return aw_cursor_left(in) >= ESCAPE_SIZE && in->at[0] == '\\' && in->at[1] == 'u' &&
           (in->at[2] == 'd' || in->at[2] == 'D') && in->at[3] != '\0' &&
           strchr(digits, in->at[3]) != NULL && aw_cursor_skip(in, ESCAPE_SIZE);
}

/* From after the opening quote to after the closing one. */
static void copy_string(struct aw_cursor *in, struct aw_buffer *out)
{
    for (uint8_t byte = 0; byte != '"' && aw_cursor_left(in) > 0;) {
        const uint8_t *start = in->at;
        bool has_high = accept_surrogate(in, "89abAB");
        bool has_low = accept_surrogate(in, "cdefCDEF");
        if (has_high != has_low) {
            aw_buffer_append_text(out, "\\uFFFD");
            continue;
        }
        if (!has_high && aw_cursor_byte(in, &byte) && byte == '\\' && aw_cursor_left(in) > 0)
            in->at++;
        aw_buffer_append(out, start, (size_t)(in->at - start));
    }
}

/* False at the end of a block comment that is never closed. */
static bool blank_comment(struct aw_cursor *in, bool is_block, struct aw_buffer *out)
{
    aw_buffer_append_text(out, "  ");
    for (uint8_t byte = 0; !(is_block && accept_text(in, "*/"));) {
        if (!aw_cursor_byte(in, &byte))
            return !is_block;
        aw_buffer_append_byte(out, byte == '\n' ? '\n' : ' ');
        if (!is_block && (byte == '\n' || byte == '\r'))
            return true;
    }
    aw_buffer_append_text(out, "  ");
    return true;
}

static bool quote_word(struct aw_cursor *in, struct aw_buffer *out)
{
    static const char *const words[] = {"NaN", "Infinity", "-Infinity"};
    for (size_t i = 0; i < AW_COUNT_OF(words); i++) {
        if (*in->at == (uint8_t)words[i][0] && accept_text(in, words[i])) {
            aw_buffer_printf(out, "\"%s\"", words[i]);
            return true;
        }
    }
    return false;
}

void aw_lenient_to_json(struct aw_bytes text, struct aw_buffer *out)
{
    struct aw_cursor in = aw_cursor_over(text);
    for (uint8_t byte = 0; aw_cursor_left(&in) > 0;) {
        bool is_block = accept_text(&in, "/*");
        if (is_block || accept_text(&in, "//")) {
            if (!blank_comment(&in, is_block, out))
                aw_buffer_append_text(out, "/*");
        } else if (!quote_word(&in, out) && aw_cursor_byte(&in, &byte)) {
            aw_buffer_append_byte(out, byte);
            if (byte == '"')
                copy_string(&in, out);
        }
    }
}
