#include "lib/expr/place.h"

#include <stdarg.h>
#include <stdio.h>
#include <uniwidth.h>

#include "lib/base/nearest.h"

enum {
    BYTES_SHOWN_AROUND = 120,
    MOST_LISTED = 32,
};

static bool continues_character(char byte)
{
    return ((uint8_t)byte & 0xC0U) == 0x80U;
}

static char printable(char byte)
{
    return (char)((uint8_t)byte < ' ' || byte == 0x7F ? ' ' : byte);
}

void aw_place_prefix(const struct aw_expr *expr, size_t at, struct aw_error *err)
{
    size_t line = 1;
    size_t column = 1;
    for (size_t i = 0; i < at; i++) {
        line += expr->text[i] == '\n';
        column = expr->text[i] == '\n' ? 1 : column + !continues_character(expr->text[i]);
    }
    if (line > 1)
        aw_error_prefix(err, "`%s`, line %zu, column %zu", expr->setting, line, column);
    else
        aw_error_prefix(err, "`%s`, column %zu", expr->setting, column);
}

static void show_line(const char *text, size_t at, struct aw_error *err)
{
    size_t start = at;
    while (start > 0 && text[start - 1] != '\n' &&
           (at - start < BYTES_SHOWN_AROUND || continues_character(text[start])))
        start--;
    size_t end = at;
    while (text[end] != '\0' && text[end] != '\n' &&
           (end - at < BYTES_SHOWN_AROUND || continues_character(text[end])))
        end++;
    struct aw_buffer line = {0};
    aw_buffer_append_text(&line, start > 0 && text[start - 1] != '\n' ? "..." : "");
    size_t before = line.size + at - start;
    for (size_t i = start; i < end; i++)
        aw_buffer_append_byte(&line, (uint8_t)printable(text[i]));
    aw_buffer_append_text(&line, text[end] != '\0' && text[end] != '\n' ? "..." : "");
    aw_error_advise(err, "  %s", aw_buffer_text(&line));
    aw_error_advise(err, "  %*s^", u8_width(line.data, before, "UTF-8"), "");
    aw_buffer_free(&line);
}

void aw_place_refuse(const struct aw_expr *expr, size_t at, struct aw_error *err,
                     const char *format, ...)
{
    char text[AW_ERROR_MESSAGE_SIZE + 1];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    aw_error_set(err, AW_ERROR_USAGE, "%s", text);
    aw_place_prefix(expr, at, err);
    show_line(expr->text, at, err);
}

void aw_place_suggest(const char *wrong, const char *const *words, struct aw_error *err)
{
    const char *nearest = aw_nearest_word(wrong, words);
    if (nearest != NULL) {
        aw_error_advise(err, "did you mean `%s`?", nearest);
        return;
    }
    struct aw_buffer list = {0};
    size_t count = 0;
    for (; words[count] != NULL && count <= MOST_LISTED; count++) {
        const char *last = count > 0 && words[count + 1] == NULL ? " or " : NULL;
        aw_buffer_printf(&list, "%s`%s`", last ? last : count > 0 ? ", " : "", words[count]);
    }
    if (count > 0 && count <= MOST_LISTED)
        aw_error_advise(err, "use %s", aw_buffer_text(&list));
    aw_buffer_free(&list);
}

struct aw_excerpt aw_place_excerpt(const struct aw_expr *expr, size_t start, size_t end)
{
    struct aw_excerpt excerpt = {{0}};
    const char *text = expr->text + start;
    size_t most = sizeof excerpt.text - sizeof "...";
    size_t size = end - start < most ? end - start : most;
    while (size > 0 && continues_character(text[size]))
        size--;
    for (size_t i = 0; i < size; i++)
        excerpt.text[i] = printable(text[i]);
    if (size < end - start)
        memcpy(excerpt.text + size, "...", sizeof "...");
    return excerpt;
}
