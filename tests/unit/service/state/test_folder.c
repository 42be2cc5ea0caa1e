#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "lib/base/memory.h"
#include "service/state/folder.h"
#include "tests/unit/lib/join/stores.h"

static struct job *parse(const char *more)
{
    char *text = aw_format_text("{name: job, mode: merge, kafka: {bootstrap.servers: kafka}, "
                                "registry: {url: 'http://registry'}, inputs: [{topic: a}], "
                                "state: {dir: '%s/state'}, %s}",
                                stores_folder(), more);
    struct aw_error err = {0};
    struct job *job = job_parse(aw_bytes_of_text(text), "job.yaml", NULL, 0, &err);
    assert_string_equal(err.message, "");
    free(text);
    return job;
}

/* Whether a run finds the row of the one before. */
static bool finds_row(const char *settings, const char *cluster_id)
{
    struct job *job = parse(settings);
    struct state_folder folder;
    struct aw_error err = {0};
    assert_true(state_folder_open(&folder, job, &err));
    struct aw_space *rows = folder.state->open(folder.state, "rows", AW_SPACE_VALUES);
    assert_true(state_folder_claim(&folder, cluster_id, &err));
    struct aw_bytes key = aw_bytes_of_text("key");
    bool found = rows->get(rows, key).data != NULL;
    rows->put(rows, key, key);
    assert_true(state_folder_save(&folder, &err));
    state_folder_close(&folder);
    job_destroy(job);
    return found;
}

#define PLAIN "output: {topic: out}, sides: [{topic: b, match: key}]"

static void rows_of_another_cluster_are_dropped(void **unused)
{
    (void)unused;
    (void)finds_row(PLAIN, "one");
    assert_true(finds_row(PLAIN, "one"));
    assert_false(finds_row(PLAIN, "two"));
    assert_true(finds_row(PLAIN, "two"));
}

static void only_settings_that_shape_the_rows_drop_them(void **unused)
{
    (void)unused;
    static const struct {
        const char *settings;
        bool keeps;
    } cases[] = {
        {"output: {topic: new}, sides: [{topic: b, match: key, wait: 1s, on_miss: drop}]", true},
        {PLAIN ", enrich: {max_state: 1GiB}, commit_interval: 1s", true},
        {PLAIN ", enrich: {emit: changes}", false},
        {PLAIN ", keys: avro", false},
        {"output: {topic: out}, sides: [{topic: c, match: key}]", false},
        {"output: {topic: out}, sides: [{topic: b, match: key, where: v > 0}]", false},
    };
    for (size_t i = 0; i < AW_COUNT_OF(cases); i++) {
        (void)finds_row(PLAIN, "one");
        assert_int_equal(finds_row(cases[i].settings, "one"), cases[i].keeps);
    }
}

static void a_later_format_is_dropped(void **unused)
{
    (void)unused;
    (void)finds_row(PLAIN, "one");
    char *path = aw_format_text("%s/state/avroweld.db", stores_folder());
    struct aw_error failure = {0};
    struct database *database = database_create(path, 0, 65536, &failure);
    database_open(database);
    const uint8_t first_key[] = {0, 0, 0, 0, 1};
    const uint8_t format = DISK_STATE_FORMAT + 1;
    database_begin_batch(database);
    database_write(database, AW_BYTES_OF(first_key), AW_BYTES_OF(format));
    database_end_batch(database, NULL, 0);
    assert_int_equal(failure.kind, AW_ERROR_NONE);
    database_destroy(database);
    free(path);
    assert_false(finds_row(PLAIN, "one"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_of_another_cluster_are_dropped),
        cmocka_unit_test(only_settings_that_shape_the_rows_drop_them),
        cmocka_unit_test(a_later_format_is_dropped),
    };
    return cmocka_run_group_tests(tests, stores_go_to_disk, stores_leave_disk);
}
