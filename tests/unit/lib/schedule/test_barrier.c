#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>

#include <cmocka.h>

#include "lib/schedule/barrier.h"

enum {
    INPUTS = 3,
    PARTITIONS = 4,
    REPLICAS = 3,
    LOG_SIZE = 24,
    SEEDS = 400,
    MOST_STEPS = 200000,
};

static const char *const TOPICS[INPUTS] = {"old", "recent", "live"};

static void make_group(struct aw_group_progress *group, enum aw_mode mode, int32_t partitions)
{
    aw_group_progress_init(group, mode);
    for (size_t i = 0; i < INPUTS; i++) {
        assert_int_equal(aw_group_progress_add(group, TOPICS[i]), i);
        aw_group_progress_widen(group, i, partitions);
    }
}

/* Two partitions an input; the heads end at 10. */
static void make_started(struct aw_group_progress *group)
{
    make_group(group, AW_MODE_APPEND, 2);
    for (size_t i = 0; i < INPUTS; i++) {
        for (int32_t p = 0; p < 2; p++)
            group->inputs[i].committed[p] =
                aw_group_progress_first(group, i, p, 0, i + 1 < INPUTS ? 10 : AW_NO_OFFSET);
    }
}

static void the_phase_waits_for_every_partition(void **state)
{
    (void)state;
    struct aw_group_progress group;
    make_started(&group);
    group.inputs[0].committed[0].offset = 10;
    group.inputs[1].committed[0].offset = group.inputs[1].committed[1].offset = 10;
    assert_int_equal(aw_append_phase(&group, 0), 0);
    group.inputs[0].committed[1].offset = 10;
    assert_int_equal(aw_append_phase(&group, 0), 2);
    aw_group_progress_free(&group);
}

static void a_partition_added_to_a_head_is_all_late(void **state)
{
    (void)state;
    struct aw_group_progress group;
    make_started(&group);
    aw_group_progress_widen(&group, 0, 3);
    aw_group_progress_widen(&group, 2, 3);
    struct aw_progress progress;
    struct aw_error err;
    assert_true(aw_group_progress_adopt(&group, 0, 2, &progress, &err));
    assert_false(aw_append_may_emit(&progress, 0, 0));
    assert_true(aw_group_progress_adopt(&group, 2, 2, &progress, &err));
    assert_true(aw_append_may_emit(&progress, 2, 2));

    group.inputs[0].committed[0].offset = 4;
    struct aw_head_progress head = aw_append_head_progress(&group, 0, (int64_t[]){10, 12, 5});
    assert_int_equal(head.total, 20);
    assert_int_equal(head.remaining, 16);
    assert_int_equal(head.late, 7);
    aw_group_progress_free(&group);
}

static void a_lost_end_matters_only_until_the_head_is_done(void **state)
{
    (void)state;
    struct aw_group_progress group;
    make_started(&group);
    group.inputs[0].committed[0] = group.inputs[0].committed[1] = AW_NO_PROGRESS;
    assert_true(aw_group_progress_has_started(&group, 0));
    struct aw_progress progress;
    struct aw_error err;
    assert_false(aw_group_progress_adopt(&group, 0, 1, &progress, &err));
    assert_non_null(strstr(err.message, "old partition 1"));

    group.inputs[2].committed[0].phase = 2;
    assert_true(aw_group_progress_adopt(&group, 0, 1, &progress, &err));
    assert_true(aw_progress_done(&progress));
    aw_group_progress_free(&group);
}

static void a_changed_order_or_mode_is_refused(void **state)
{
    (void)state;
    struct aw_group_progress group;
    make_started(&group);
    struct aw_error err;
    assert_true(aw_group_progress_check(&group, &err));
    group.inputs[0].topic = TOPICS[1];
    group.inputs[1].topic = TOPICS[0];
    assert_false(aw_group_progress_check(&group, &err));
    assert_non_null(strstr(err.message, "order"));
    group.mode = AW_MODE_MERGE;
    assert_false(aw_group_progress_check(&group, &err));
    assert_non_null(strstr(err.message, "`mode: append`, and now has `mode: merge`"));
    aw_group_progress_free(&group);
}

static void a_merge_starts_only_its_new_inputs(void **state)
{
    (void)state;
    struct aw_group_progress group;
    make_group(&group, AW_MODE_MERGE, 2);
    group.inputs[0].committed[1].offset = 3;
    assert_true(aw_group_progress_has_started(&group, 0));
    assert_false(aw_group_progress_has_started(&group, 1));
    aw_group_progress_free(&group);
}

/* A model of the cluster: logs with gaps that go on growing, a group that fences by generation,
 * and an output in which a record's place is fixed when it is written, not when it is committed. */

struct emitted {
    size_t input;
    int32_t partition;
    int64_t offset;
    int written_at;
};

struct replica {
    int generation; /* that it was assigned under; a zombie's is old */
    bool running;
    size_t phase;
    struct aw_group_progress seen;
    bool owns[INPUTS][PARTITIONS];
    struct aw_progress committed[INPUTS][PARTITIONS];
    struct emitted pending[INPUTS * PARTITIONS * LOG_SIZE];
    size_t pending_count;
};

struct world {
    unsigned seed;
    int clock;
    bool is_record[INPUTS][PARTITIONS][LOG_SIZE];
    int64_t length[INPUTS][PARTITIONS];
    int generation;
    size_t owner[INPUTS][PARTITIONS];
    struct aw_group_progress stored;
    struct replica replicas[REPLICAS];
    int written_at[INPUTS][PARTITIONS][LOG_SIZE]; /* of committed records; else 0 */
};

static int roll(struct world *world, int sides)
{
    return rand_r(&world->seed) % sides;
}

/* Through the metadata, as Kafka would hold it. */
static void store(struct world *world, size_t input, int32_t partition,
                  const struct aw_progress *progress)
{
    char metadata[AW_METADATA_SIZE];
    aw_progress_write_metadata(progress, metadata);
    struct aw_error err;
    assert_true(aw_progress_read(progress->offset, aw_bytes_of_text(metadata),
                                 &world->stored.inputs[input].committed[partition], &err));
}

static void look(struct world *world, struct replica *replica)
{
    for (size_t i = 0; i < INPUTS; i++)
        memcpy(replica->seen.inputs[i].committed, world->stored.inputs[i].committed,
               PARTITIONS * sizeof(struct aw_progress));
}

static void commit_first(struct world *world, const struct aw_group_progress *seen)
{
    for (size_t i = 0; i < INPUTS; i++) {
        for (int32_t p = 0; p < PARTITIONS; p++) {
            int64_t end = i + 1 < INPUTS ? world->length[i][p] : AW_NO_OFFSET;
            struct aw_progress progress = aw_group_progress_first(seen, i, p, 0, end);
            store(world, i, p, &progress);
        }
    }
}

static void restore(struct world *world, size_t index)
{
    struct replica *replica = &world->replicas[index];
    look(world, replica);
    if (!aw_group_progress_has_started(&replica->seen, 0)) {
        if (world->owner[0][0] == index)
            commit_first(world, &replica->seen);
        return;
    }
    struct aw_error err;
    for (size_t i = 0; i < INPUTS; i++) {
        for (int32_t p = 0; p < PARTITIONS; p++) {
            replica->owns[i][p] = world->owner[i][p] == index;
            assert_true(
                aw_group_progress_adopt(&replica->seen, i, p, &replica->committed[i][p], &err));
        }
    }
    replica->generation = world->generation;
    replica->pending_count = 0;
    replica->running = true;
}

static void work(struct world *world, struct replica *replica)
{
    size_t input = (size_t)roll(world, INPUTS);
    int32_t partition = roll(world, PARTITIONS);
    struct aw_progress *progress = &replica->committed[input][partition];
    replica->phase = aw_append_phase(&replica->seen, replica->phase);
    if (!replica->owns[input][partition] || !aw_append_may_emit(progress, input, replica->phase))
        return;
    int64_t next = progress->offset;
    int64_t length = world->length[input][partition];
    while (next < length && !world->is_record[input][partition][next])
        next++;
    if (!aw_append_reach(progress, next))
        return;
    progress->offset = next + (next < length);
    if (next < length)
        replica->pending[replica->pending_count++] =
            (struct emitted){input, partition, next, ++world->clock};
}

static void commit(struct world *world, struct replica *replica)
{
    replica->running = replica->generation == world->generation;
    if (!replica->running)
        return;
    for (size_t n = 0; n < replica->pending_count; n++) {
        struct emitted *record = &replica->pending[n];
        int *written_at = &world->written_at[record->input][record->partition][record->offset];
        assert_int_equal(*written_at, 0);
        *written_at = record->written_at;
    }
    replica->pending_count = 0;
    for (size_t i = 0; i < INPUTS; i++) {
        for (int32_t p = 0; p < PARTITIONS; p++) {
            if (replica->owns[i][p])
                store(world, i, p, &replica->committed[i][p]);
        }
    }
}

static void rebalance(struct world *world)
{
    world->generation++;
    for (size_t i = 0; i < INPUTS; i++) {
        for (int32_t p = 0; p < PARTITIONS; p++)
            world->owner[i][p] = (size_t)roll(world, REPLICAS);
    }
}

static void write_upstream(struct world *world)
{
    int input = roll(world, INPUTS);
    int partition = roll(world, 1 + roll(world, PARTITIONS));
    int64_t *length = &world->length[input][partition];
    if (*length < LOG_SIZE)
        world->is_record[input][partition][(*length)++] = roll(world, 4) > 0;
}

static void take_step(struct world *world)
{
    size_t index = (size_t)roll(world, REPLICAS);
    struct replica *replica = &world->replicas[index];
    int choice = roll(world, 400);
    if (choice < 1) {
        rebalance(world);
    } else if (choice < 3) {
        replica->running = false; /* killed */
        replica->phase = 0;
    } else if (choice < 8) {
        write_upstream(world);
    } else if (!replica->running) {
        restore(world, index);
    } else if (choice < 30) {
        look(world, replica);
    } else if (choice < 60) {
        commit(world, replica);
    } else {
        work(world, replica);
    }
}

static bool is_caught_up(const struct world *world)
{
    for (int32_t p = 0; p < PARTITIONS; p++) {
        if (world->stored.inputs[INPUTS - 1].committed[p].offset < world->length[INPUTS - 1][p])
            return false;
    }
    return aw_append_phase(&world->stored, 0) == INPUTS - 1;
}

static void check_output(const struct world *world)
{
    int earlier_inputs_end = 0;
    for (size_t i = 0; i < INPUTS; i++) {
        int input_end = earlier_inputs_end;
        for (int32_t p = 0; p < PARTITIONS; p++) {
            int64_t end = world->stored.inputs[i].committed[p].end;
            int previous = earlier_inputs_end;
            for (int64_t offset = 0; offset < LOG_SIZE; offset++) {
                int written_at = world->written_at[i][p][offset];
                bool wanted = world->is_record[i][p][offset] && (i + 1 == INPUTS || offset < end);
                assert_int_equal(written_at > 0, wanted);
                assert_true(!wanted || written_at > previous);
                previous = wanted ? written_at : previous;
            }
            input_end = previous > input_end ? previous : input_end;
        }
        earlier_inputs_end = input_end;
    }
}

static void any_interleaving_keeps_the_order_and_emits_once(void **state)
{
    (void)state;
    static struct world world;
    for (unsigned seed = 1; seed <= SEEDS; seed++) {
        world = (struct world){.seed = seed};
        make_group(&world.stored, AW_MODE_APPEND, PARTITIONS);
        for (size_t r = 0; r < REPLICAS; r++)
            make_group(&world.replicas[r].seen, AW_MODE_APPEND, PARTITIONS);
        for (int n = roll(&world, 120); n > 0; n--)
            write_upstream(&world);
        rebalance(&world);
        for (int steps = 0; !is_caught_up(&world); steps++) {
            assert_true(steps < MOST_STEPS);
            take_step(&world);
        }
        check_output(&world);
        aw_group_progress_free(&world.stored);
        for (size_t r = 0; r < REPLICAS; r++)
            aw_group_progress_free(&world.replicas[r].seen);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_phase_waits_for_every_partition),
        cmocka_unit_test(a_partition_added_to_a_head_is_all_late),
        cmocka_unit_test(a_lost_end_matters_only_until_the_head_is_done),
        cmocka_unit_test(a_changed_order_or_mode_is_refused),
        cmocka_unit_test(a_merge_starts_only_its_new_inputs),
        cmocka_unit_test(any_interleaving_keeps_the_order_and_emits_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
