#include "lib/join/references.h"

#include <stdlib.h>
#include <sys/param.h>

#include "lib/base/memory.h"
#include "lib/join/packed.h"

/* index N: value, row -> ""
 * changed: "", N and the value -> a struct change */
enum {
    TURN_ROWS = 32,
    COUNTED_AT_ONCE = 512,
};

static const struct aw_bytes EMPTY = {(const uint8_t *)"", 0};

struct change {
    size_t rows; /* yet to be handed out, and at least 1 */
    /* It changed again part of the way through. Starting over at once could starve the last rows.
     */
    bool again;
    struct aw_bytes cursor; /* the first row to come; empty at the start */
};

void aw_references_init(struct aw_references *references, struct aw_state *state,
                        size_t index_count)
{
    *references = (struct aw_references){
        .index_count = index_count,
        .state = state,
        .indexes = aw_allocate(index_count, sizeof *references->indexes),
        .changed = state->open(state, "references.changed", AW_SPACE_ENTRIES),
    };
    for (size_t i = 0; i < index_count; i++) {
        char *name = aw_format_text("references.%zu", i);
        references->indexes[i] = state->open(state, name, AW_SPACE_ENTRIES);
        free(name);
    }
    aw_references_forget_changes(references);
}

void aw_references_free(struct aw_references *references)
{
    free(references->indexes);
    aw_buffer_free(&references->turn);
    aw_buffer_free(&references->name);
    aw_buffer_free(&references->cursor);
    aw_buffer_free(&references->packed);
}

void aw_references_forget_changes(struct aw_references *references)
{
    references->changed->clear(references->changed);
    references->changed_count = 0;
    references->dirty_rows = 0;
}

void aw_references_clear_index(struct aw_references *references, size_t index)
{
    references->indexes[index]->clear(references->indexes[index]);
}

void aw_references_move(struct aw_references *references, size_t index, struct aw_bytes row,
                        struct aw_bytes old, struct aw_bytes value)
{
    if (old.data != NULL && value.data != NULL && aw_bytes_equal(old, value))
        return;
    struct aw_space *space = references->indexes[index];
    if (old.data != NULL)
        space->remove_entry(space, old, row);
    if (value.data != NULL)
        space->put_entry(space, value, (struct aw_entry){row, EMPTY});
}

static struct change unpack_change(struct aw_bytes packed)
{
    const uint8_t *at = packed.data;
    struct change change;
    change.rows = aw_unpack_number(&at);
    change.again = aw_unpack_number(&at) != 0;
    change.cursor = aw_unpack_rest(at, packed);
    return change;
}

static void put_change(struct aw_references *references, struct aw_bytes name, struct change change)
{
    struct aw_buffer *packed = &references->packed;
    packed->size = 0;
    aw_pack_number(packed, change.rows);
    aw_pack_number(packed, change.again);
    aw_buffer_append(packed, change.cursor.data, change.cursor.size);
    references->changed->put_entry(references->changed, EMPTY,
                                   (struct aw_entry){name, aw_buffer_bytes(packed)});
}

void aw_references_touch(struct aw_references *references, size_t index, struct aw_bytes value)
{
    struct aw_space *space = references->indexes[index];
    struct aw_entry entries[TURN_ROWS];
    size_t rows = space->scan(space, value, EMPTY, entries, TURN_ROWS);
    if (rows == 0)
        return;
    references->name.size = 0;
    aw_pack_number(&references->name, index);
    aw_buffer_append(&references->name, value.data, value.size);
    struct aw_bytes name = aw_buffer_bytes(&references->name);
    if (references->changed->scan(references->changed, EMPTY, name, entries, 1) == 0 ||
        !aw_bytes_equal(entries[0].sub_key, name)) {
        put_change(references, name, (struct change){.rows = rows, .cursor = EMPTY});
        references->changed_count++;
        references->dirty_rows += rows;
        return;
    }
    struct change change = unpack_change(entries[0].value);
    if (change.cursor.size > 0 && !change.again) {
        change.again = true;
        put_change(references, name, change);
    }
}

static struct aw_bytes set_to(struct aw_buffer *buffer, struct aw_bytes bytes)
{
    buffer->size = 0;
    aw_buffer_append(buffer, bytes.data, bytes.size);
    return aw_buffer_bytes(buffer);
}

static size_t count_rows(struct aw_references *references, struct aw_space *index,
                         struct aw_bytes value, struct aw_bytes from)
{
    for (size_t rows = 0;; rows += COUNTED_AT_ONCE - 1) {
        struct aw_entry entries[COUNTED_AT_ONCE];
        size_t count = index->scan(index, value, from, entries, COUNTED_AT_ONCE);
        if (count < COUNTED_AT_ONCE)
            return rows + count;
        from = set_to(&references->name, entries[count - 1].sub_key);
        aw_state_release(references->state);
    }
}

/* Moves the turn on to the next changed value, and round to the first. */
static bool next_turn(struct aw_references *references, struct change *change)
{
    struct aw_space *changed = references->changed;
    struct aw_entry entry;
    aw_buffer_append_byte(&references->turn, 0);
    if (changed->scan(changed, EMPTY, aw_buffer_bytes(&references->turn), &entry, 1) == 0 &&
        changed->scan(changed, EMPTY, EMPTY, &entry, 1) == 0)
        return false;
    set_to(&references->turn, entry.sub_key);
    *change = unpack_change(entry.value);
    change->cursor = set_to(&references->cursor, change->cursor);
    return true;
}

size_t aw_references_take(struct aw_references *references, struct aw_buffer *rows)
{
    struct change change;
    if (references->changed_count == 0 || !next_turn(references, &change))
        return 0;
    struct aw_bytes name = aw_buffer_bytes(&references->turn);
    const uint8_t *at = name.data;
    struct aw_space *index = references->indexes[aw_unpack_number(&at)];
    struct aw_bytes value = aw_unpack_rest(at, name);
    struct aw_entry entries[TURN_ROWS + 1];
    size_t count = index->scan(index, value, change.cursor, entries, TURN_ROWS + 1);
    size_t taken = MIN(count, TURN_ROWS);
    for (size_t i = 0; i < taken; i++)
        aw_pack_bytes(rows, entries[i].sub_key);
    references->dirty_rows -= change.rows;
    if (count > taken) {
        bool was_counted = change.cursor.size > 0;
        change.cursor = set_to(&references->cursor, entries[taken].sub_key);
        change.rows = was_counted ? MAX(change.rows, taken + 1) - taken
                                  : count_rows(references, index, value, change.cursor);
    } else {
        change = (struct change){.rows = change.again, .cursor = EMPTY};
    }
    references->dirty_rows += change.rows;
    if (change.rows > 0) {
        put_change(references, name, change);
    } else {
        references->changed->remove_entry(references->changed, EMPTY, name);
        references->changed_count--;
    }
    aw_state_release(references->state);
    return taken;
}
