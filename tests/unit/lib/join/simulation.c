#include "tests/unit/lib/join/simulation.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/param.h>

#include <cmocka.h>

#include "lib/base/memory.h"
#include "lib/join/side_table.h"
#include "lib/join/view.h"
#include "tests/unit/lib/join/model.h"

enum {
    REPLICAS = 3,
    PARTITIONS = 4,
    ORDERS = 160,
    CUSTOMERS = 4, /* few, so that each has more orders than go at once */
    REGIONS = 3,
    KEYS = ORDERS + 20,
    SIDES = 2,
    NONE = -1,
    ROUNDS = 24,
    STEPS = 200,
};

/* A record of any topic. An order refers to a customer, and a customer to a region. */
struct entry {
    int32_t key;
    int32_t value; /* NONE in a tombstone */
    int32_t refers_to;
    int32_t output_key;   /* an order's */
    uint64_t fingerprint; /* this and the next two: in the output */
    int64_t offset;
    int32_t partition;
    int32_t writer; /* whose open transaction it is in, or NONE */
    bool is_gone;   /* aborted, or compacted away */
};

struct log {
    struct entry *entries;
    int64_t end;
};

struct replica {
    struct world *world;
    struct aw_state *state;
    struct aw_view view;
    struct aw_side_table sides[SIDES];
    int64_t side_positions[SIDES];
    int64_t output_position;
    bool takes_new_early;         /* records come while it is restoring */
    uint32_t numbers[PARTITIONS]; /* in the view; AW_VIEW_FOREIGN if it is not ours */
    int64_t positions[PARTITIONS];
};

struct world {
    struct aw_state *(*create)(void);
    bool passes_keys; /* output keys pass from order to order, as with `output.key` */
    bool is_transactional;
    int32_t freed_key;
    bool is_calm; /* no write fails */
    struct log orders[PARTITIONS];
    struct log sides[SIDES];
    struct log output;
    int64_t committed[PARTITIONS];
    int32_t owners[PARTITIONS];
    struct entry order_rows[ORDERS];
    struct entry side_rows[SIDES][CUSTOMERS];
    struct replica replicas[REPLICAS];
    struct aw_buffer id;
};

static void append(struct log *log, struct entry entry)
{
    if (log->end % 1024 == 0)
        log->entries = aw_reallocate(log->entries, (size_t)log->end + 1024, sizeof entry);
    log->entries[log->end++] = entry;
}

static int32_t maybe(int32_t number)
{
    return model_random(7) > 0 ? number : NONE;
}

static bool is_taken(const struct world *world, int32_t output_key)
{
    for (size_t i = 0; i < ORDERS; i++) {
        if (world->order_rows[i].value != NONE && world->order_rows[i].output_key == output_key)
            return true;
    }
    return false;
}

static void change_order(struct world *world)
{
    int32_t key = model_random(ORDERS);
    struct entry order = {.key = key,
                          .value = maybe(model_random(3)),
                          .refers_to = maybe(model_random(CUSTOMERS)),
                          .output_key = key};
    if (world->passes_keys) {
        order.output_key = world->freed_key;
        world->freed_key = MAX(world->order_rows[key].output_key, 0);
    }
    world->order_rows[key].value = NONE;
    while (world->passes_keys && is_taken(world, order.output_key))
        order.output_key = model_random(KEYS);
    append(&world->orders[key % PARTITIONS], world->order_rows[key] = order);
}

static void change_side(struct world *world)
{
    int32_t s = model_random(SIDES);
    struct entry row = {.key = model_random(s == 0 ? CUSTOMERS : REGIONS),
                        .value = maybe(model_random(3)),
                        .refers_to = maybe(model_random(REGIONS))};
    append(&world->sides[s], world->side_rows[s][row.key] = row);
}

/* An inner join with the customer, and a left one with the region. 0 if it is not in the result. */
static uint64_t join(const struct entry *order, const struct entry *customer,
                     const struct entry *region)
{
    if (order->value == NONE || customer == NULL || customer->value == NONE)
        return 0;
    int32_t country = region != NULL ? region->value : NONE;
    int32_t number = ((order->key * 4 + order->value) * 4 + customer->value) * 4 + country + 2;
    return (uint64_t)number;
}

static bool write_output(void *context, const struct aw_view_write *write)
{
    struct replica *replica = context;
    struct world *world = replica->world;
    if (!world->is_calm && model_random(20) == 0)
        return false;
    struct entry entry = {
        .value = write->fingerprint != 0 ? 0 : NONE,
        .fingerprint = write->fingerprint,
        .offset = write->offset,
        .writer = world->is_transactional ? (int32_t)(replica - world->replicas) : NONE,
    };
    memcpy(&entry.key, write->key.data, sizeof entry.key);
    while (replica->numbers[entry.partition] != write->partition)
        assert_true(++entry.partition < PARTITIONS);
    append(&world->output, entry);
    return true;
}

static void note_clash(void *context, struct aw_bytes key, uint32_t partition, uint32_t other)
{
    (void)key;
    (void)partition;
    (void)other;
    assert_true(((struct replica *)context)->world->passes_keys);
}

static void touch_customer(void *context, struct aw_bytes match)
{
    aw_view_touch(context, 0, match);
}

static void touch_region(void *context, struct aw_bytes match)
{
    aw_view_touch(context, 1, match);
}

static const struct entry *look_up(struct replica *replica, size_t s, const int32_t *key,
                                   struct aw_bytes *match, struct entry *room)
{
    *match = *key != NONE ? AW_BYTES_OF(*key) : (struct aw_bytes){0};
    struct aw_side_row row = aw_side_table_newest(&replica->sides[s], *match);
    return row.value.data != NULL ? memcpy(room, row.value.data, sizeof *room) : NULL;
}

static bool pass(struct replica *replica, const struct aw_view_row *row)
{
    struct entry order = {.value = NONE, .refers_to = NONE};
    if (row->record.data != NULL)
        memcpy(&order, row->record.data, sizeof order);
    struct aw_bytes matches[SIDES] = {0};
    struct entry rooms[SIDES];
    const struct entry *customer = look_up(replica, 0, &order.refers_to, &matches[0], &rooms[0]);
    const struct entry *region =
        customer != NULL ? look_up(replica, 1, &customer->refers_to, &matches[1], &rooms[1]) : NULL;
    struct aw_view_result result = {.matches = matches,
                                    .fingerprint = join(&order, customer, region)};
    if (result.fingerprint != 0)
        result.key = AW_BYTES_OF(order.output_key);
    bool passed = aw_view_pass(&replica->view, row, &result);
    aw_state_release(replica->state);
    return passed;
}

static bool has_restored(const struct replica *replica, size_t p)
{
    uint32_t number = replica->numbers[p];
    return number == AW_VIEW_FOREIGN ||
           replica->positions[p] >=
               MAX(replica->world->committed[p], replica->view.partitions[number].settled_at);
}

/* Each of these does a little, and says whether there was anything to do. */
static bool read_order(struct replica *replica, int32_t p)
{
    const struct log *log = &replica->world->orders[p];
    if (replica->numbers[p] == AW_VIEW_FOREIGN || replica->positions[p] == log->end)
        return false;
    if (replica->view.phase == AW_VIEW_RESTORING && !replica->takes_new_early &&
        has_restored(replica, (size_t)p))
        return false;
    const struct entry *order = &log->entries[replica->positions[p]];
    struct aw_view_row row = {
        .id = aw_row_id(replica->numbers[p], AW_BYTES_OF(order->key), &replica->world->id),
        .offset = replica->positions[p],
        .record = order->value != NONE ? AW_BYTES_OF(*order) : (struct aw_bytes){0},
    };
    replica->positions[p] += order->is_gone || pass(replica, &row);
    return true;
}

static bool read_side(struct replica *replica, size_t s)
{
    const struct log *log = &replica->world->sides[s];
    if (replica->side_positions[s] == log->end)
        return false;
    const struct entry *row = &log->entries[replica->side_positions[s]];
    struct aw_side_change change = {
        .record_key = AW_BYTES_OF(row->key),
        .value = row->value != NONE ? AW_BYTES_OF(*row) : (struct aw_bytes){0},
        .match = AW_BYTES_OF(row->key),
        .offset = replica->side_positions[s]++,
    };
    aw_side_table_apply(&replica->sides[s], &change, row->is_gone ? 0 : 1);
    return true;
}

/* As `read_committed`, it stops at an open transaction. */
static bool read_output(struct replica *replica)
{
    const struct log *log = &replica->world->output;
    if (replica->output_position == log->end ||
        log->entries[replica->output_position].writer != NONE)
        return false;
    const struct entry *entry = &log->entries[replica->output_position++];
    struct aw_view_write write = {AW_BYTES_OF(entry->key), replica->numbers[entry->partition],
                                  entry->offset, entry->fingerprint, 0};
    if (!entry->is_gone &&
        (replica->world->passes_keys || replica->view.phase == AW_VIEW_RESTORING))
        aw_view_read_output(&replica->view, &write);
    return true;
}

static bool pass_due(struct replica *replica)
{
    if (!aw_view_has_due(&replica->view))
        return false;
    struct aw_view_row rows[AW_VIEW_MOST_DUE];
    size_t count = aw_view_peek_due(&replica->view, rows);
    size_t done = 0;
    while (done < count && pass(replica, &rows[done]))
        done++;
    aw_view_finish_due(&replica->view, done);
    return true;
}

static bool finish_restoring(struct replica *replica)
{
    const struct world *world = replica->world;
    bool is_ready =
        replica->view.phase == AW_VIEW_RESTORING && replica->output_position == world->output.end;
    for (size_t s = 0; s < SIDES; s++)
        is_ready &= replica->side_positions[s] == world->sides[s].end;
    for (size_t p = 0; p < PARTITIONS; p++)
        is_ready &= has_restored(replica, p);
    if (is_ready)
        aw_view_check_all(&replica->view);
    return is_ready;
}

static void end_transaction(struct replica *replica, bool commits)
{
    struct world *world = replica->world;
    for (int64_t i = 0; i < world->output.end; i++) {
        struct entry *entry = &world->output.entries[i];
        if (entry->writer == replica - world->replicas) {
            entry->writer = NONE;
            entry->is_gone = !commits;
        }
    }
    for (size_t p = 0; commits && p < PARTITIONS; p++) {
        if (replica->numbers[p] != AW_VIEW_FOREIGN)
            world->committed[p] = MAX(world->committed[p], replica->positions[p]);
    }
}

static bool work(struct replica *replica)
{
    bool worked = finish_restoring(replica);
    for (int32_t i = model_random(replica->view.phase == AW_VIEW_RESTORING ? 200 : 8); i >= 0;
         i--) {
        for (size_t s = 0; s < SIDES; s++)
            worked |= read_side(replica, s);
        for (int32_t p = 0; p < PARTITIONS; p++)
            worked |= read_order(replica, p);
        for (int k = 0; k < 8; k++)
            worked |= read_output(replica);
    }
    return pass_due(replica) || worked;
}

static void restore(struct replica *replica)
{
    const struct world *world = replica->world;
    struct aw_view *view = &replica->view;
    for (size_t p = 0; p < PARTITIONS; p++) {
        uint32_t *number = &replica->numbers[p];
        if (world->owners[p] != replica - world->replicas) {
            if (*number != AW_VIEW_FOREIGN)
                view->partitions[*number].is_dropped = true;
            *number = AW_VIEW_FOREIGN;
            continue;
        }
        *number = *number != AW_VIEW_FOREIGN ? *number : aw_view_add_partition(view);
        replica->positions[p] = MIN(view->partitions[*number].next_offset, world->committed[p]);
    }
    aw_view_restore(view);
    replica->output_position = 0;
    replica->takes_new_early = model_random(2) == 0;
}

static void launch(struct world *world, struct replica *replica)
{
    *replica = (struct replica){.world = world, .state = world->create()};
    memset(replica->numbers, 0xff, sizeof replica->numbers);
    aw_view_init(&replica->view, replica->state, SIDES,
                 (struct aw_view_output){write_output, note_clash, replica});
    for (size_t s = 0; s < SIDES; s++) {
        aw_side_table_init(&replica->sides[s], replica->state, s == 0 ? "customers" : "regions",
                           AW_SIDE_NEWEST);
        replica->sides[s].touched = s == 0 ? touch_customer : touch_region;
        replica->sides[s].context = &replica->view;
    }
    restore(replica);
}

static void stop(struct replica *replica)
{
    end_transaction(replica, false);
    for (size_t s = 0; s < SIDES; s++)
        aw_side_table_free(&replica->sides[s]);
    aw_view_free(&replica->view);
    assert_int_equal(replica->state->failure.kind, AW_ERROR_NONE);
    replica->state->destroy(replica->state);
}

static void rebalance(struct world *world)
{
    for (size_t r = 0; r < REPLICAS; r++)
        end_transaction(&world->replicas[r], model_random(4) > 0);
    for (size_t p = 0; p < PARTITIONS; p++)
        world->owners[p] = model_random(2) == 0 ? world->owners[p] : model_random(REPLICAS);
    for (size_t r = 0; r < REPLICAS; r++)
        restore(&world->replicas[r]);
}

/* Tombstones expire too, so no reader may be part of the way through. */
static void compact(struct log *log)
{
    bool is_superseded[KEYS] = {0};
    for (int64_t i = log->end; i-- > 0;) {
        struct entry *entry = &log->entries[i];
        if (entry->is_gone)
            continue;
        entry->is_gone = is_superseded[entry->key] || entry->value == NONE;
        is_superseded[entry->key] = true;
    }
}

/* With `changes`, the topics change and are compacted while no replica runs. */
static void restart_all(struct world *world, int32_t changes)
{
    for (size_t r = 0; r < REPLICAS; r++)
        stop(&world->replicas[r]);
    for (int32_t i = 0; i < changes; i++)
        (i % 3 == 0 ? change_side : change_order)(world);
    for (size_t p = 0; changes > 0 && p < PARTITIONS; p++) {
        compact(&world->orders[p]);
        compact(&world->sides[p % SIDES]);
        compact(&world->output);
    }
    for (size_t r = 0; r < REPLICAS; r++)
        launch(world, &world->replicas[r]);
}

static void take_step(struct world *world)
{
    struct replica *replica = &world->replicas[model_random(REPLICAS)];
    int32_t choice = model_random(1000);
    if (choice < 250) {
        change_order(world);
    } else if (choice < 330) {
        change_side(world);
    } else if (choice < 830) {
        (void)work(replica);
    } else if (choice < 988) {
        end_transaction(replica, true);
    } else if (choice < 993) {
        end_transaction(replica, false);
        restore(replica);
    } else if (choice < 996) {
        stop(replica);
        launch(world, replica);
    } else if (choice < 999) {
        rebalance(world);
    } else {
        restart_all(world, 1 + model_random(60));
    }
}

static void settle(struct world *world)
{
    world->is_calm = true;
    for (int quiet = 0, turn = 0; quiet < 2 * REPLICAS; turn++) {
        assert_true(turn < 100 * 1000);
        struct replica *replica = &world->replicas[turn % REPLICAS];
        quiet = work(replica) ? 0 : quiet + 1;
        end_transaction(replica, true);
    }
    world->is_calm = false;
}

static void check_output(const struct world *world)
{
    uint64_t found[KEYS] = {0};
    int64_t newest[KEYS] = {0};
    for (int64_t i = 0; i < world->output.end; i++) {
        const struct entry *entry = &world->output.entries[i];
        if (entry->is_gone)
            continue;
        /* No record repeats its key's last, and none is of an older input record. */
        assert_true(world->passes_keys || entry->fingerprint != found[entry->key]);
        assert_true(world->passes_keys || entry->offset >= newest[entry->key]);
        found[entry->key] = entry->fingerprint;
        newest[entry->key] = entry->value != NONE ? entry->offset : newest[entry->key];
    }
    uint64_t wanted[KEYS] = {0};
    for (const struct entry *order = world->order_rows; order < world->order_rows + ORDERS;
         order++) {
        if (order->value == NONE || order->refers_to == NONE)
            continue;
        const struct entry *customer = &world->side_rows[0][order->refers_to];
        wanted[order->output_key] =
            join(order, customer,
                 customer->refers_to != NONE ? &world->side_rows[1][customer->refers_to] : NULL);
    }
    for (size_t key = 0; key < KEYS; key++)
        assert_int_equal(found[key], wanted[key]);
}

void simulate_view(unsigned seed, struct aw_state *(*create)(void))
{
    model_seed(seed);
    struct world *world = aw_allocate(1, sizeof *world);
    *world = (struct world){
        .create = create, .passes_keys = seed % 2 == 0, .is_transactional = seed / 2 % 3 > 0};
    memset(world->order_rows, 0xff, sizeof world->order_rows);
    memset(world->side_rows, 0xff, sizeof world->side_rows);
    for (size_t r = 0; r < REPLICAS; r++)
        launch(world, &world->replicas[r]);
    rebalance(world);
    for (int round = 0; round < ROUNDS; round++) {
        for (int step = 0; step < STEPS; step++)
            take_step(world);
        settle(world);
        check_output(world);
    }
    int64_t written = world->output.end;
    assert_true(written > ORDERS);
    rebalance(world);
    settle(world);
    restart_all(world, 0);
    settle(world);
    assert_int_equal(world->output.end, written);
    for (size_t r = 0; r < REPLICAS; r++)
        stop(&world->replicas[r]);
    for (size_t p = 0; p < PARTITIONS; p++)
        free(world->orders[p].entries);
    for (size_t s = 0; s < SIDES; s++)
        free(world->sides[s].entries);
    free(world->output.entries);
    aw_buffer_free(&world->id);
    free(world);
}
