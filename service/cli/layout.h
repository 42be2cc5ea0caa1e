/* Tables and sentences that fit a terminal. Names come from others' schemas, so all text is
 * escaped on the way out. Nothing is cut: what is too long goes on in the next line. */
#pragma once

#include "lib/base/arena.h"
#include "lib/base/buffer.h"

enum {
    LAYOUT_WIDTH = 120,
    LAYOUT_GAP = 2, /* before each column */
};

/* Cells, row after row. The caller sets `columns`, and may use the arena. */
struct grid {
    struct aw_arena arena;
    const char **cells;
    size_t count;
    size_t columns;
};

void grid_add(struct grid *grid, const char *text);

/* Frees the grid. */
void grid_write(struct grid *grid, struct aw_buffer *out);

/* The columns of a terminal that the text takes once it is escaped. */
size_t layout_width(const char *text);

void layout_append_escaped(struct aw_buffer *out, const char *text);

/* Appends `lead` and a message, whose further lines line up below its first. */
void layout_write_message(struct aw_buffer *out, const char *lead, const char *message);
