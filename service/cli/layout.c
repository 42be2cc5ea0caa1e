#include "service/cli/layout.h"

#include <sys/param.h>
#include <unistr.h>
#include <uniwidth.h>

#include "service/base/text.h"

void layout_append_escaped(struct aw_buffer *out, const char *text)
{
    while (*text != '\0')
        text += text_append_character(out, text);
}

static const char *escape(struct aw_arena *arena, const char *text)
{
    struct aw_buffer buffer = {0};
    layout_append_escaped(&buffer, text);
    const char *escaped = aw_arena_copy_text(arena, aw_buffer_text(&buffer));
    aw_buffer_free(&buffer);
    return escaped;
}

static size_t width_of(const char *escaped, size_t length)
{
    return (size_t)u8_width((const uint8_t *)escaped, length, "UTF-8");
}

size_t layout_width(const char *text)
{
    struct aw_buffer escaped = {0};
    layout_append_escaped(&escaped, text);
    size_t length = escaped.size;
    size_t width = width_of(aw_buffer_text(&escaped), length);
    aw_buffer_free(&escaped);
    return width;
}

/* How many bytes go on a line: up to a space if there is one, else up to the end of a part of a
 * name or a list, else as many as fit. */
static size_t fitting_length(const char *escaped, size_t room)
{
    size_t length = 0;
    size_t at_space = 0;
    size_t at_part = 0;
    for (size_t width = 0; escaped[length] != '\0';) {
        at_space = escaped[length] == ' ' ? length : at_space;
        size_t size = (size_t)u8_strmblen((const uint8_t *)escaped + length);
        width += width_of(escaped + length, size);
        if (width > room && length > 0)
            return at_space > 0 ? at_space : at_part > 0 ? at_part : length;
        length += size;
        at_part = strchr(",._-", escaped[length - 1]) != NULL ? length : at_part;
    }
    return length;
}

/* Appends one line's worth and moves past it. Returns the width taken. */
static size_t take_line(struct aw_buffer *out, const char **escaped, size_t room)
{
    size_t length = fitting_length(*escaped, room);
    size_t width = width_of(*escaped, length);
    aw_buffer_append(out, *escaped, length);
    *escaped += length + strspn(*escaped + length, " ");
    return width;
}

void layout_write_message(struct aw_buffer *out, const char *lead, const char *message)
{
    /* Advice follows a message on indented lines. Any other line break is someone's text. */
    static const char advice[] = "\n  ";
    struct aw_arena arena = {0};
    int indent = (int)strlen(lead);
    while (*message != '\0') {
        const char *end = strstr(message, advice);
        size_t length = end != NULL ? (size_t)(end - message) : strlen(message);
        const char *rest = escape(&arena, aw_arena_copy_span(&arena, message, length));
        while (*rest != '\0') {
            aw_buffer_printf(out, "%*s", indent, lead);
            (void)take_line(out, &rest, LAYOUT_WIDTH - (size_t)indent);
            aw_buffer_append_byte(out, '\n');
            lead = "";
        }
        message += length + (end != NULL ? strlen(advice) : 0);
    }
    aw_arena_free(&arena);
}

void grid_add(struct grid *grid, const char *text)
{
    const char *cell = escape(&grid->arena, text);
    AW_PUSH(&grid->arena, grid->cells, grid->count, cell);
}

/* As wide as their cells; then the widest gives way until the row fits. */
static size_t *choose_widths(struct grid *grid)
{
    size_t *widths = aw_arena_allocate(&grid->arena, grid->columns, sizeof *widths);
    for (size_t i = 0; i < grid->count; i++) {
        size_t width = MIN(width_of(grid->cells[i], strlen(grid->cells[i])), LAYOUT_WIDTH);
        widths[i % grid->columns] = MAX(widths[i % grid->columns], width);
    }
    for (;;) {
        size_t total = 0;
        size_t widest = 0;
        for (size_t i = 0; i < grid->columns; i++) {
            total += LAYOUT_GAP + widths[i];
            widest = widths[i] > widths[widest] ? i : widest;
        }
        if (total <= LAYOUT_WIDTH || widths[widest] <= 1)
            return widths;
        widths[widest]--;
    }
}

static void write_row(const char **cells, const size_t *widths, size_t columns,
                      struct aw_buffer *out)
{
    for (bool has_more = true; has_more;) {
        has_more = false;
        size_t padding = 0;
        for (size_t i = 0; i < columns; i++) {
            size_t taken = 0;
            padding += LAYOUT_GAP;
            if (*cells[i] != '\0') {
                aw_buffer_printf(out, "%*s", (int)padding, "");
                padding = 0;
                taken = take_line(out, &cells[i], widths[i]);
            }
            padding += widths[i] - MIN(widths[i], taken);
            has_more |= *cells[i] != '\0';
        }
        aw_buffer_append_byte(out, '\n');
    }
}

void grid_write(struct grid *grid, struct aw_buffer *out)
{
    const size_t *widths = choose_widths(grid);
    for (size_t i = 0; i < grid->count; i += grid->columns)
        write_row(grid->cells + i, widths, grid->columns, out);
    aw_arena_free(&grid->arena);
}
