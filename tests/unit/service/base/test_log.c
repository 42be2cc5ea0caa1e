#include <stdlib.h>
#include <unistd.h>

#include "service/base/log.h"
#include "tests/unit/service/job/fixture.h"

struct capture {
    FILE *file;
    int saved;
    char text[1024];
};

static void capture_begin(struct capture *capture, enum log_level level, enum log_format format)
{
    *capture = (struct capture){.file = tmpfile(), .saved = dup(STDERR_FILENO)};
    dup2(fileno(capture->file), STDERR_FILENO);
    log_configure(level, format);
}

static const char *capture_end(struct capture *capture)
{
    dup2(capture->saved, STDERR_FILENO);
    close(capture->saved);
    assert_true(pread(fileno(capture->file), capture->text, sizeof capture->text - 1, 0) >= 0);
    assert_int_equal(fclose(capture->file), 0);
    return capture->text;
}

static void users_text_cannot_forge_a_line(void **state)
{
    (void)state;
    struct capture capture;
    capture_begin(&capture, LOG_LEVEL_INFO, LOG_FORMAT_TEXT);
    log_write(LOG_LEVEL_DEBUG, "left out");
    log_write(LOG_LEVEL_WARNING, "%s", "a\nerror: b\033[2J\xC2\x9B größe é\x80 \xE2\x82\n  advice");
    log_progress("only for a terminal");
    assert_string_equal(
        capture_end(&capture),
        "warning: a\\nerror: b\\x1b[2J\\xc2\\x9b größe é\\x80 \\xe2\\x82\n  advice\n");
}

static void json_is_one_object_on_one_line(void **state)
{
    (void)state;
    struct capture capture;
    capture_begin(&capture, LOG_LEVEL_INFO, LOG_FORMAT_JSON);
    log_hide_secret("pa\"ss");
    log_write(LOG_LEVEL_ERROR, "%s", "\"pa\"ss\" \xFF\n  advice");
    const char *text = capture_end(&capture);
    assert_string_equal(strchr(text, '\n'), "\n");
    json_t *line = json_loads(text, 0, NULL);
    fixture_assert_json(line, "level", "'error'");
    assert_string_equal(json_string_value(json_object_get(line, "message")),
                        "\"[hidden]\" \\xff\n  advice");
    assert_int_equal(json_string_length(json_object_get(line, "time")), 24);
    json_decref(line);
}

static void the_longest_secret_is_masked(void **state)
{
    (void)state;
    log_hide_secret("hunter");
    log_hide_secret("hunter22");
    log_hide_secret("a");
    char *text = log_sanitize("a hunter22, a hunter");
    assert_string_equal(text, "a [hidden], a [hidden]");
    free(text);
}

static void a_secret_is_masked_until_all_its_holders_retire_it(void **state)
{
    (void)state;
    log_replace_secret(NULL, "first");
    log_replace_secret(NULL, "first");
    log_replace_secret("first", "second");
    char *text = log_sanitize("first second");
    assert_string_equal(text, "[hidden] [hidden]");
    free(text);
    log_replace_secret("second", "third");
    log_replace_secret("first", "fourth");
    text = log_sanitize("first second third fourth");
    assert_string_equal(text, "first second [hidden] [hidden]");
    free(text);
    log_replace_secret("third", "");
    log_replace_secret("fourth", "");
}

static void a_throttle_counts_what_it_leaves_out(void **state)
{
    (void)state;
    struct capture capture;
    struct log_throttle throttle = {0};
    capture_begin(&capture, LOG_LEVEL_INFO, LOG_FORMAT_TEXT);
    log_throttled(&throttle, LOG_LEVEL_INFO, "first");
    throttle.next_ms = INT64_MAX;
    log_throttled(&throttle, LOG_LEVEL_INFO, "second");
    log_throttled(&throttle, LOG_LEVEL_INFO, "third");
    throttle.next_ms = 0;
    log_throttled(&throttle, LOG_LEVEL_INFO, "fourth");
    assert_string_equal(capture_end(&capture),
                        "info: first\ninfo: fourth (2 more like it left out)\n");
}

static void the_kind_of_error_gives_the_exit_status(void **state)
{
    (void)state;
    struct capture capture;
    capture_begin(&capture, LOG_LEVEL_ERROR, LOG_FORMAT_TEXT);
    int statuses[] = {
        log_failure(&(struct aw_error){AW_ERROR_MALFORMED, "a"}),
        log_failure(&(struct aw_error){AW_ERROR_USAGE, "b"}),
        log_failure(&(struct aw_error){AW_ERROR_SCHEMA, "c"}),
    };
    assert_string_equal(capture_end(&capture), "error: a\nerror: b\nerror: c\n");
    assert_memory_equal(statuses, ((int[]){1, 2, 3}), sizeof statuses);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(users_text_cannot_forge_a_line),
        cmocka_unit_test(json_is_one_object_on_one_line),
        cmocka_unit_test(the_longest_secret_is_masked),
        cmocka_unit_test(a_secret_is_masked_until_all_its_holders_retire_it),
        cmocka_unit_test(a_throttle_counts_what_it_leaves_out),
        cmocka_unit_test(the_kind_of_error_gives_the_exit_status),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
