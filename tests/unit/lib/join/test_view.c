#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "lib/join/packed.h"
#include "lib/join/references.h"
#include "tests/unit/lib/join/simulation.h"
#include "tests/unit/lib/join/stores.h"

static void the_output_equals_a_naive_join(void **unused)
{
    (void)unused;
    const char *wanted = getenv("SIMULATION_SEEDS");
    unsigned long seeds = wanted != NULL ? strtoul(wanted, NULL, 10) : 24;
    for (unsigned seed = 0; seed < stores_seeds((unsigned)seeds); seed++) {
        print_message("seed %u\r", seed);
        simulate_view(seed, stores_create_state);
    }
}

/* Counts, by row, those that one call hands out. */
static void take(struct aw_references *references, unsigned *counts)
{
    struct aw_buffer rows = {0};
    size_t count = aw_references_take(references, &rows);
    assert_in_range(count, 1, 32);
    for (const uint8_t *at = rows.data; count > 0; count--) {
        uint32_t row = 0;
        memcpy(&row, aw_unpack_bytes(&at).data, sizeof row);
        counts[row]++;
    }
    aw_buffer_free(&rows);
}

static void a_value_that_keeps_changing_starves_no_row(void **unused)
{
    (void)unused;
    enum {
        ROWS = 32 * 100
    };
    struct aw_state *state = stores_create_state();
    struct aw_references references;
    aw_references_init(&references, state, 1);
    struct aw_bytes hot = aw_bytes_of_text("hot");
    struct aw_bytes other = aw_bytes_of_text("other");
    for (uint32_t row = 0; row <= ROWS; row++)
        aw_references_move(&references, 0, AW_BYTES_OF(row), (struct aw_bytes){0},
                           row < ROWS ? hot : other);
    size_t bytes = state->bytes;
    unsigned counts[ROWS + 1] = {0};
    aw_references_touch(&references, 0, hot);
    take(&references, counts);
    assert_int_equal(references.dirty_rows, ROWS - 32);
    assert_in_range(state->bytes, bytes, bytes + 100);

    aw_references_touch(&references, 0, other);
    take(&references, counts);
    assert_int_equal(counts[ROWS], 1);
    for (int turn = 1; turn < ROWS / 32; turn++) {
        aw_references_touch(&references, 0, hot);
        take(&references, counts);
    }
    for (size_t row = 0; row < ROWS; row++)
        assert_int_equal(counts[row], 1);
    while (references.dirty_rows > 0)
        take(&references, counts);
    for (size_t row = 0; row < ROWS; row++)
        assert_int_equal(counts[row], 2);
    aw_references_free(&references);
    state->destroy(state);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_output_equals_a_naive_join),
        cmocka_unit_test(a_value_that_keeps_changing_starves_no_row),
    };
    return STORES_RUN_ON_BOTH(tests);
}
