#include "tests/unit/lib/join/state_checks.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#include "lib/join/packed.h"
#include "lib/join/side_table.h"
#include "tests/unit/lib/join/model.h"

enum {
    KEYS = 600,
    STEPS = 20000,
    LONGEST = 700,
    NONE = -1,
};

static const uint8_t ZEROS[LONGEST];

/* Bytes that sort as the numbers do. Every fourth is the start of the next three; 0 is empty. */
static struct aw_bytes numbered(int32_t number, struct aw_buffer *room)
{
    room->size = 0;
    aw_pack_u32(room, (uint32_t)number / 4);
    aw_buffer_append(room, ZEROS,
                     number % 4 == 3 && number % 7 == 0 ? LONGEST : (size_t)number % 4);
    return (struct aw_bytes){room->data, number > 0 ? room->size : 0};
}

static void assert_numbered(struct aw_bytes bytes, int32_t number)
{
    struct aw_buffer room = {0};
    assert_int_equal(bytes.data != NULL, number != NONE);
    assert_true(number == NONE || aw_bytes_equal(bytes, numbered(number, &room)));
    aw_buffer_free(&room);
}

/* It grows and shrinks in turn. */
static int32_t random_value(int step)
{
    return model_random(10) < (step / (STEPS / 4) % 2 == 0 ? 9 : 1) ? model_random(KEYS) : NONE;
}

/* Key 0 has the value 0, and so on, while a crowd of others comes and goes. */
static void check_walk(struct aw_state *state, struct aw_space *space)
{
    enum {
        CROWD = 8000
    };
    for (int32_t key = 0; key < KEYS; key++)
        space->put(space, AW_BYTES_OF(key), AW_BYTES_OF(key));
    struct aw_buffer cursor = {0};
    struct aw_buffer keys = {0};
    for (int step = 0; space->walk(space, &cursor, &keys); step++) {
        for (int32_t key = KEYS; step % 40 == 2 && key < CROWD; key++)
            space->put(space, AW_BYTES_OF(key), AW_BYTES_OF(key));
        for (int32_t key = KEYS; step % 40 == 21 && key < CROWD; key++)
            space->remove(space, AW_BYTES_OF(key));
        aw_state_release(state);
    }
    bool seen[CROWD] = {0};
    for (const uint8_t *at = keys.data; at < keys.data + keys.size;) {
        int32_t key = 0;
        memcpy(&key, aw_unpack_bytes(&at).data, sizeof key);
        seen[key] = true;
    }
    for (int32_t key = 0; key < KEYS; key++)
        assert_true(seen[key]);
    aw_buffer_free(&cursor);
    aw_buffer_free(&keys);
}

void state_check_values(struct aw_state *state)
{
    model_seed(1);
    struct aw_space *space = state->open(state, "a", AW_SPACE_VALUES);
    struct aw_space *other = state->open(state, "ab", AW_SPACE_VALUES);
    assert_ptr_equal(state->open(state, "a", AW_SPACE_VALUES), space);
    struct aw_buffer rooms[2] = {0};
    other->put(other, numbered(1, &rooms[0]), numbered(2, &rooms[1]));
    int32_t values[KEYS];
    memset(values, 0xff, sizeof values);
    for (int step = 0; step < STEPS; step++) {
        int32_t key = model_random(KEYS);
        values[key] = random_value(step);
        if (values[key] == NONE)
            space->remove(space, numbered(key, &rooms[0]));
        else
            space->put(space, numbered(key, &rooms[0]), numbered(values[key], &rooms[1]));
        int32_t asked = model_random(KEYS);
        struct aw_bytes keys[3] = {numbered(asked, &rooms[1]), {0}, numbered(key, &rooms[0])};
        struct aw_bytes found[3];
        space->get_all(space, keys, 3, found);
        assert_numbered(found[0], values[asked]);
        assert_numbered(found[1], NONE);
        assert_numbered(found[2], values[key]);
        assert_numbered(space->get(space, keys[0]), values[asked]);
        aw_state_release(state);
    }
    space->clear(space);
    for (int32_t key = 0; key < KEYS; key++)
        assert_numbered(space->get(space, numbered(key, &rooms[0])), NONE);
    assert_numbered(other->get(other, numbered(1, &rooms[0])), 2);
    check_walk(state, space);
    aw_buffer_free(&rooms[0]);
    aw_buffer_free(&rooms[1]);
}

static void check_scan(struct aw_space *space, struct aw_bytes key, const int32_t *values)
{
    struct aw_buffer room = {0};
    struct aw_entry entries[KEYS];
    int32_t from = model_random(KEYS);
    size_t capacity = 1 + (size_t)model_random(60);
    size_t count = space->scan(space, key, numbered(from, &room), entries, capacity);
    size_t seen = 0;
    for (int32_t sub_key = from; sub_key < KEYS && seen < capacity; sub_key++) {
        if (values[sub_key] == NONE)
            continue;
        assert_true(seen < count);
        assert_numbered(entries[seen].sub_key, sub_key);
        assert_numbered(entries[seen++].value, values[sub_key]);
    }
    assert_int_equal(count, seen);
    aw_buffer_free(&room);
}

void state_check_entries(struct aw_state *state)
{
    model_seed(2);
    struct aw_space *space = state->open(state, "entries", AW_SPACE_ENTRIES);
    struct aw_buffer rooms[3] = {0};
    int32_t values[3][KEYS];
    memset(values, 0xff, sizeof values);
    for (int step = 0; step < STEPS; step++) {
        int32_t group = model_random(3);
        int32_t sub_key = model_random(group == 2 ? 3 : KEYS);
        int32_t value = values[group][sub_key] = random_value(step);
        struct aw_bytes key = numbered(group, &rooms[0]);
        struct aw_entry entry = {.sub_key = numbered(sub_key, &rooms[1])};
        if (value == NONE) {
            space->remove_entry(space, key, entry.sub_key);
        } else {
            entry.value = numbered(value, &rooms[2]);
            space->put_entry(space, key, entry);
        }
        if (step % 4 == 0)
            check_scan(space, key, values[group]);
        aw_state_release(state);
    }
    for (size_t i = 0; i < AW_COUNT_OF(rooms); i++)
        aw_buffer_free(&rooms[i]);
}

enum {
    ROWS = 40,
    MATCHES = 5,
};

struct row {
    int64_t time;
    int32_t partition;
    int32_t value; /* also its offset and schema id */
    uint8_t match; /* MATCHES for none */
    uint8_t sort_key;
};

static void note_touched(void *context, struct aw_bytes match)
{
    *(unsigned *)context |= 1U << match.data[0];
}

static unsigned matched_by(const struct row *row)
{
    return row->value != NONE && row->match < MATCHES ? 1U << row->match : 0;
}

static void assert_row(struct aw_side_row row, int32_t value)
{
    assert_int_equal(row.value.data != NULL, value != NONE);
    assert_true(value == NONE || (row.schema_id == (uint32_t)value &&
                                  aw_bytes_equal(row.value, AW_BYTES_OF(value))));
}

static int32_t newest_of(const struct row *rows, uint8_t match)
{
    const struct row *newest = NULL;
    for (int32_t partition = 0; partition < MODEL_PARTITIONS; partition++) {
        const struct row *last = NULL;
        for (const struct row *row = rows; row < rows + ROWS; row++) {
            if (matched_by(row) == 1U << match && row->partition == partition &&
                (last == NULL || row->value > last->value))
                last = row;
        }
        if (last != NULL && (newest == NULL || last->time >= newest->time))
            newest = last;
    }
    return newest != NULL ? newest->value : NONE;
}

static void check_collected(struct aw_side_table *table, const struct row *rows, uint8_t match)
{
    struct aw_buffer cursor = {0};
    struct aw_side_row found;
    for (uint8_t sort_key = 0; sort_key < 3; sort_key++) {
        for (const struct row *row = rows; row < rows + ROWS; row++) {
            if (matched_by(row) != 1U << match || row->sort_key != sort_key)
                continue;
            assert_int_equal(aw_side_table_collect(table, AW_BYTES_OF(match), &cursor, &found, 1),
                             1);
            assert_row(found, row->value);
        }
    }
    assert_int_equal(aw_side_table_collect(table, AW_BYTES_OF(match), &cursor, &found, 1), 0);
    aw_buffer_free(&cursor);
}

static void change_at_random(struct aw_side_table *table, struct row *rows, int32_t step)
{
    uint8_t key = (uint8_t)model_random(ROWS);
    struct row row = {step / 8 + model_random(20), model_random(MODEL_PARTITIONS),
                      model_random(4) > 0 ? step : NONE, (uint8_t)model_random(MATCHES + 1),
                      (uint8_t)model_random(3)};
    struct aw_side_change change = {
        .record_key = AW_BYTES_OF(key),
        .value = row.value != NONE ? AW_BYTES_OF(row.value) : (struct aw_bytes){0},
        .match = row.match < MATCHES ? AW_BYTES_OF(row.match) : (struct aw_bytes){0},
        .sort_key = AW_BYTES_OF(row.sort_key),
        .schema_id = (uint32_t)step,
        .partition = row.partition,
        .offset = step,
        .time = row.time,
    };
    unsigned touched = 0;
    table->touched = note_touched;
    table->context = &touched;
    aw_side_table_apply(table, &change, 1);
    table->context = NULL;
    struct row *old = &rows[key];
    bool wins = row.partition == old->partition || row.time > old->time ||
                (row.time == old->time && row.partition > old->partition);
    assert_int_equal(touched, wins ? matched_by(old) | matched_by(&row) : 0);
    *old = wins ? row : *old;
    assert_row(aw_side_table_row(table, AW_BYTES_OF(key)), old->value);
}

static void check_table(struct aw_state *state, const char *name, enum aw_side_order order)
{
    struct aw_side_table table;
    aw_side_table_init(&table, state, name, order);
    struct row rows[ROWS];
    memset(rows, 0xff, sizeof rows);
    for (int32_t step = 0; step < STEPS / 4; step++) {
        change_at_random(&table, rows, step);
        uint8_t match = (uint8_t)model_random(MATCHES);
        if (order == AW_SIDE_SORTED)
            check_collected(&table, rows, match);
        else
            assert_row(aw_side_table_newest(&table, AW_BYTES_OF(match)), newest_of(rows, match));
        assert_false(aw_side_table_forget_deletions(&table, step / 8));
        aw_state_release(state);
    }
    assert_false(aw_side_table_forget_deletions(&table, INT64_MAX));
    size_t live = 0;
    for (size_t i = 0; i < ROWS; i++) {
        uint8_t key = (uint8_t)i;
        live += rows[key].value != NONE;
        assert_int_equal(table.keys->get(table.keys, AW_BYTES_OF(key)).data != NULL,
                         rows[key].value != NONE);
    }
    assert_int_equal(table.row_count, live);
    aw_side_table_free(&table);
}

void state_check_side_table(struct aw_state *state)
{
    model_seed(3);
    check_table(state, "newest", AW_SIDE_NEWEST);
    check_table(state, "sorted", AW_SIDE_SORTED);
}
