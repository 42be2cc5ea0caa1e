#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "lib/schedule/group_progress.h"

static struct aw_progress read_note(int64_t offset, const char *metadata)
{
    struct aw_progress progress;
    struct aw_error err;
    assert_true(aw_progress_read(offset, aw_bytes_of_text(metadata), &progress, &err));
    return progress;
}

/* These texts are stored in users' clusters: every later release must read them. */
static void format_1_notes_read_and_write_back(void **state)
{
    (void)state;
    static const char *const notes[] = {
        "avroweld/1 mode=merge bad=0",
        "avroweld/1 mode=enrich bad=17",
        "avroweld/2 mode=merge bad=0 memo=9223372036854775807",
        "avroweld/2 mode=merge bad=0 first=0",
        "avroweld/2 mode=enrich bad=0 memo=7 first=12",
        "avroweld/2 mode=append bad=0 memo=7 order=42 partitions=3 phase=1 start=5",
        "avroweld/1 mode=append bad=0 order=42 partitions=3 phase=1 start=5",
        "avroweld/1 mode=append bad=0 order=42 partitions=3 phase=0 start=5 end=100 done=0",
        "avroweld/1 mode=append bad=2 order=42 partitions=3 phase=1 start=-1 end=0 done=1",
    };
    for (size_t i = 0; i < AW_COUNT_OF(notes); i++) {
        struct aw_progress progress = read_note(70, notes[i]);
        char written[AW_METADATA_SIZE];
        aw_progress_write_metadata(&progress, written);
        assert_string_equal(written, notes[i]);
    }
    struct aw_progress head = read_note(70, notes[AW_COUNT_OF(notes) - 2]);
    assert_int_equal(head.mode, AW_MODE_APPEND);
    assert_int_equal(head.offset, 70);
    assert_int_equal(head.order, 42);
    assert_int_equal(head.partitions, 3);
    assert_int_equal(head.start, 5);
    assert_int_equal(head.end, 100);
}

static void the_largest_note_fits(void **state)
{
    (void)state;
    struct aw_progress progress = {.offset = INT64_MAX,
                                   .mode = AW_MODE_APPEND,
                                   .bad_run = INT64_MAX,
                                   .memo = INT64_MAX,
                                   .has_first = true,
                                   .first = INT64_MAX,
                                   .order = INT64_MAX,
                                   .partitions = INT64_MAX,
                                   .phase = INT64_MAX,
                                   .start = INT64_MAX,
                                   .end = INT64_MAX};
    char metadata[AW_METADATA_SIZE];
    aw_progress_write_metadata(&progress, metadata);
    assert_true(read_note(1, metadata).end == INT64_MAX);
}

static void the_order_hash_is_part_of_the_format(void **state)
{
    (void)state;
    struct aw_group_progress group;
    aw_group_progress_init(&group, AW_MODE_APPEND);
    aw_group_progress_add(&group, "history");
    aw_group_progress_add(&group, "live");
    aw_group_progress_widen(&group, 0, 1);
    assert_int_equal(aw_group_progress_first(&group, 0, 0, 0, 9).order, 4541954363323084002);
    aw_group_progress_free(&group);
}

static void other_tools_metadata_is_no_note(void **state)
{
    (void)state;
    assert_int_equal(read_note(7, "").mode, AW_MODE_UNKNOWN);
    assert_int_equal(read_note(7, "AgAAAY8=").offset, 7);
    assert_true(read_note(-1001, "").offset == AW_NO_OFFSET);
}

static void later_and_damaged_notes_are_refused(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"avroweld/3 anything", "format 3"},
        {"avroweld/2 mode=merge bad=0", "damaged"},
        {"avroweld/1 mode=merge bad=0 memo=5", "damaged"},
        {"avroweld/2 mode=merge bad=0 first=-1", "damaged"},
        {"avroweld/1", "damaged"},
        {"avroweld/1 mode=join bad=0", "damaged"},
        {"avroweld/1 mode=merge bad=-1", "damaged"},
        {"avroweld/1 mode=merge bad=0 more", "damaged"},
        {"avroweld/1 mode=append bad=0 order=1 partitions=1 phase=0 start=0 end=", "damaged"},
        {"avroweld/1 mode=merge bad=99999999999999999999", "damaged"},
    };
    for (size_t i = 0; i < AW_COUNT_OF(cases); i++) {
        struct aw_progress progress;
        struct aw_error err;
        assert_false(aw_progress_read(1, aw_bytes_of_text(cases[i][0]), &progress, &err));
        assert_non_null(strstr(err.message, cases[i][1]));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(format_1_notes_read_and_write_back),
        cmocka_unit_test(the_largest_note_fits),
        cmocka_unit_test(the_order_hash_is_part_of_the_format),
        cmocka_unit_test(other_tools_metadata_is_no_note),
        cmocka_unit_test(later_and_damaged_notes_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
