/* JSON Lines as `try` reads them, printed again as `tail --envelope` would. */
#include <unistd.h>

#include "service/cli/printer.h"
#include "service/cli/samples.h"
#include "tests/unit/service/job/fixture.h"

static void print_topic(const struct samples *samples, char *text, size_t size)
{
    FILE *file = tmpfile();
    int saved = dup(STDOUT_FILENO);
    assert_int_equal(fflush(stdout), 0);
    dup2(fileno(file), STDOUT_FILENO);
    struct printer printer;
    printer_init(&printer, samples->job, samples->registry, TO_OUTPUT, true);
    const struct sample_topic *topic = &samples->topics[0];
    struct aw_error err;
    bool ok = true;
    for (size_t i = 0; ok && i < topic->record_count; i++)
        ok = printer_print(&printer, &topic->records[i].record, topic->records[i].headers, &err);
    printer_free(&printer);
    ok = fflush(stdout) == 0 && ok;
    dup2(saved, STDOUT_FILENO);
    close(saved);
    assert_true(ok && pread(fileno(file), text, size - 1, 0) >= 0);
    assert_int_equal(fclose(file), 0);
}

/* What is printed, or the error's message. Valid until the next call. */
static const char *reprint(const char *lines)
{
    static char result[AW_ERROR_MESSAGE_SIZE];
    const struct sample_file files[] = {
        {"a.avsc", aw_bytes_of_text("{\"type\":\"record\",\"name\":\"A\","
                                    "\"fields\":[{\"name\":\"n\",\"type\":\"int\"}]}")},
        {"a.jsonl", aw_bytes_of_text(lines)},
    };
    struct job *job = fixture_job(FIXTURE_JOB, SET("inputs:=[{\"topic\":\"a\"}]"));
    struct samples samples = {.job = job,
                              .registry = registry_in_memory(),
                              .files = files,
                              .file_count = AW_COUNT_OF(files)};
    struct aw_error err = {0};
    memset(result, 0, sizeof result);
    if (samples_load(&samples, &err))
        print_topic(&samples, result, sizeof result);
    else
        memcpy(result, err.message, sizeof result);
    aw_arena_free(&samples.arena);
    registry_destroy(samples.registry);
    job_destroy(job);
    return result;
}

static void any_timestamp_that_is_printed_reads_back(void **state)
{
    (void)state;
    const char *lines =
        "{\"$time\":\"9999-12-31T23:59:59.999Z\",\"$partition\":0,\"$offset\":0,\"n\":1}\n"
        "{\"$time\":253402300800000,\"$partition\":0,\"$offset\":1,\"n\":2}\n"
        "{\"$time\":\"1970-01-01T00:00:00.000Z\",\"$partition\":0,\"$offset\":2,\"n\":3}\n";
    assert_string_equal(reprint(lines), lines);
}

static void null_leaves_a_member_of_the_envelope_out(void **state)
{
    (void)state;
    assert_string_equal(
        reprint("{\"$time\":5,\"$value\":null}\n"
                "{\"$key\":null,\"$time\":null,\"$headers\":null,\"$schema\":null,\"n\":2}"),
        "{\"$time\":\"1970-01-01T00:00:00.005Z\",\"$partition\":0,\"$offset\":0,\"$value\":null}\n"
        "{\"$time\":\"1970-01-01T00:00:00.005Z\",\"$partition\":0,\"$offset\":1,\"n\":2}\n");
}

static void advice_fits_the_mistake(void **state)
{
    (void)state;
    fixture_assert_contains(reprint("{\"n\":123456789012345678901}"), "of this size in quotes");
    fixture_assert_contains(reprint("{\n\"n\":1,\n\"n\":2}"), "keep one of the two");
    fixture_assert_contains(reprint("{\n\"n\":\"caf\xE9\"}"), "save the file as UTF-8");
    fixture_assert_contains(reprint("{\"n\":1,\"$headers\":[[\"a\"]]}"), "write them as");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_timestamp_that_is_printed_reads_back),
        cmocka_unit_test(null_leaves_a_member_of_the_envelope_out),
        cmocka_unit_test(advice_fits_the_mistake),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
