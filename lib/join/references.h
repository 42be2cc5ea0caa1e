/* Which rows have looked up which value in which index, and which of those values have changed
 * since. A change costs one entry however many rows refer to it; they are handed out a few at a
 * time, each changed value in its turn. */
#pragma once

#include "lib/join/state.h"

struct aw_references {
    size_t index_count;
    size_t dirty_rows; /* about as many as are yet to be handed out; 0 only if none is */

    struct aw_state *state;
    struct aw_space **indexes;
    struct aw_space *changed;
    size_t changed_count;
    struct aw_buffer turn; /* the changed value that was last visited */
    struct aw_buffer name;
    struct aw_buffer cursor;
    struct aw_buffer packed;
};

/* Takes the indexes in `state`, which it borrows, as they are, with nothing changed. */
void aw_references_init(struct aw_references *references, struct aw_state *state,
                        size_t index_count);
void aw_references_free(struct aw_references *references);

/* The row looked up `old`, and now `value`. Either may be absent. */
void aw_references_move(struct aw_references *references, size_t index, struct aw_bytes row,
                        struct aw_bytes old, struct aw_bytes value);

/* Each row that refers to the value will be handed out after this call. */
void aw_references_touch(struct aw_references *references, size_t index, struct aw_bytes value);

/* Appends the next few dirty rows, each by aw_pack_bytes, and gives their number. Releases the
 * state. */
size_t aw_references_take(struct aw_references *references, struct aw_buffer *rows);

void aw_references_forget_changes(struct aw_references *references);
void aw_references_clear_index(struct aw_references *references, size_t index);
