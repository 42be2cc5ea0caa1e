#include "service/base/clock.h"
#include "service/http/answer.h"
#include "tests/unit/service/job/fixture.h"

struct scene {
    struct job *job;
    struct metrics_board *board;
    struct metrics_input inputs[2];
    struct metrics metrics;
    struct http_answer answer;
    int64_t now_ms;
};

static void scene_open(struct scene *scene, const char *const *assignments)
{
    *scene = (struct scene){.job = fixture_job(FIXTURE_JOB, assignments)};
    scene->now_ms = clock_monotonic_ms();
    scene->board = metrics_board_create(scene->job);
    scene->metrics = (struct metrics){
        .phase = METRICS_RUNNING, .inputs = scene->inputs, .input_count = scene->job->input_count};
    for (size_t i = 0; i < scene->job->input_count; i++)
        scene->inputs[i] = (struct metrics_input){.settings = &scene->job->inputs[i],
                                                  .topic = scene->job->inputs[i].topic};
}

static const char *get(struct scene *scene, const char *path, unsigned status)
{
    aw_buffer_free(&scene->answer.body);
    scene->answer = http_answer(scene->board, "GET", path, scene->now_ms);
    assert_int_equal(scene->answer.status, status);
    return aw_buffer_text(&scene->answer.body);
}

static void scene_close(struct scene *scene)
{
    aw_buffer_free(&scene->answer.body);
    metrics_board_destroy(scene->board);
    job_destroy(scene->job);
}

static void probes_follow_the_posts(void **state)
{
    (void)state;
    struct scene scene;
    scene_open(&scene, SET("registry.token=t0ps3cr3t"));
    get(&scene, "/healthz", 200);
    assert_string_equal(get(&scene, "/readyz", 503), "starting\n");
    metrics_board_post(scene.board, &scene.metrics);
    get(&scene, "/readyz", 200);

    (void)snprintf(scene.metrics.not_ready, METRICS_REASON_SIZE, "t0ps3cr3t was refused \xC3");
    metrics_board_post(scene.board, &scene.metrics);
    get(&scene, "/healthz", 200);
    assert_string_equal(get(&scene, "/readyz", 503), "[hidden] was refused \\xc3\n");
    fixture_assert_contains(get(&scene, "/status", 200), "\"reason\": \"[hidden] was refused");

    scene.now_ms = clock_monotonic_ms() + HTTP_STALL_MS;
    fixture_assert_contains(get(&scene, "/healthz", 503), "has not turned");
    get(&scene, "/other", 404);
    scene_close(&scene);
}

static void metrics_have_escaped_labels_and_a_cumulative_histogram(void **state)
{
    (void)state;
    struct scene scene;
    scene_open(&scene, SET("name=a\"b\\c", "mode=enrich"));
    scene.inputs[0].bad_records[AW_ERROR_MALFORMED] = 3;
    scene.inputs[1].misses[METRICS_MISS_DELETED] = 4;
    scene.metrics.last_commit_wall_ms = 1586380104915;
    metrics_observe_commit(&scene.metrics, 0.01);
    metrics_observe_commit(&scene.metrics, 0.2);
    metrics_observe_commit(&scene.metrics, 40);
    metrics_board_post(scene.board, &scene.metrics);
    const char *text = get(&scene, "/metrics", 200);
    assert_string_equal(scene.answer.content_type, "text/plain; version=0.0.4");
    static const char *const lines[] = {
        "name=\"a\\\"b\\\\c\",mode=\"enrich\",guarantee=\"exactly_once\"} 1\n",
        "\navroweld_ready 1\n",
        "\navroweld_phase{phase=\"running\"} 1\n",
        "\navroweld_bad_records_total{topic=\"a\",reason=\"malformed\"} 3\n",
        "\navroweld_enrich_misses_total{topic=\"b\",side=\"inputs.1\",cause=\"deleted\"} 4\n",
        "\navroweld_enrich_state_limit_bytes 536870912\n",
        "\navroweld_last_commit_timestamp_seconds 1586380104.915\n",
        "_bucket{le=\"0.005\"} 0\n",
        "_bucket{le=\"0.01\"} 1\n",
        "_bucket{le=\"30\"} 2\n",
        "_bucket{le=\"+Inf\"} 3\n",
        "\navroweld_commit_duration_seconds_sum 40.210000\n",
    };
    for (size_t i = 0; i < AW_COUNT_OF(lines); i++)
        fixture_assert_contains(text, lines[i]);
    assert_null(strstr(text, "enrich_hits_total{topic=\"a\",side=\"inputs.1\"}"));
    assert_null(strstr(text, "avroweld_append_"));
    scene_close(&scene);
}

static void lag_leaves_out_waiting_and_unknown_partitions(void **state)
{
    (void)state;
    struct metrics_partition partitions[] = {
        {.input = 0, .partition = 0, .position = 4, .committed = 2, .end = 10},
        {.input = 0, .partition = 1, .position = METRICS_UNKNOWN, .committed = 7, .end = 8},
        {.input = 0, .partition = 2, .position = 9, .committed = 9, .end = 5},
        {.input = 0, .partition = 3, .position = 0, .committed = 0, .end = METRICS_UNKNOWN},
        {.input = 1, .partition = 0, .position = 0, .committed = 0, .end = 99, .waiting = true},
    };
    struct scene scene;
    scene_open(&scene, SET("mode=append"));
    scene.inputs[0].head_total = 23;
    scene.inputs[0].head_remaining = 9;
    scene.metrics.partitions = partitions;
    scene.metrics.partition_count = AW_COUNT_OF(partitions);
    metrics_board_post(scene.board, &scene.metrics);
    metrics_board_post_plan(scene.board, "{\"record\": \"R\"}");

    const char *text = get(&scene, "/metrics", 200);
    fixture_assert_contains(text, "\navroweld_lag_offsets{topic=\"a\"} 7\n"
                                  "avroweld_lag_offsets{topic=\"b\"} 0\n");
    fixture_assert_contains(text,
                            "\navroweld_partition_lag_offsets{topic=\"a\",partition=\"2\"} 0\n#");
    json_t *status = json_loads(get(&scene, "/status", 200), 0, NULL);
    fixture_assert_json(status, "lag", "7");
    fixture_assert_json(status, "current_input", "'a'");
    fixture_assert_json(status, "inputs.0.head", "{'offsets':23,'remaining':9,'late':0}");
    fixture_assert_json(status, "assignment.4",
                        "{'topic':'b','partition':0,'position':0,'committed':0,'end':99,"
                        "'lag':null,'waiting':true}");
    fixture_assert_json(status, "plan", "{'record':'R'}");
    json_decref(status);
    scene_close(&scene);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(probes_follow_the_posts),
        cmocka_unit_test(metrics_have_escaped_labels_and_a_cumulative_histogram),
        cmocka_unit_test(lag_leaves_out_waiting_and_unknown_partitions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
