/* What the HTTP transport sends, as a server on loopback sees it. */
#include <arpa/inet.h>
#include <microhttpd.h>

#include "service/registry/registry.h"
#include "tests/unit/service/job/fixture.h"

static enum MHD_Result note_header(void *seen, enum MHD_ValueKind kind, const char *name,
                                   const char *value)
{
    (void)kind;
    aw_buffer_printf(seen, "%s: %s\n", name, value);
    return MHD_YES;
}

/* Notes the request, and refuses it so that it is not repeated. */
static enum MHD_Result note_request(void *seen, struct MHD_Connection *connection, const char *path,
                                    const char *method, const char *version, const char *upload,
                                    size_t *upload_size, void **unused)
{
    (void)version, (void)upload, (void)upload_size, (void)unused;
    aw_buffer_printf(seen, "%s %s\n", method, path);
    MHD_get_connection_values(connection, MHD_HEADER_KIND, note_header, seen);
    struct MHD_Response *empty = MHD_create_response_from_buffer(0, NULL, MHD_RESPMEM_PERSISTENT);
    enum MHD_Result result = MHD_queue_response(connection, MHD_HTTP_FORBIDDEN, empty);
    MHD_destroy_response(empty);
    return result;
}

static void a_jobs_header_replaces_the_default_of_that_name(void **state)
{
    (void)state;
    struct aw_arena arena = {0};
    struct aw_buffer seen = {0};
    struct sockaddr_in loopback = {.sin_family = AF_INET,
                                   .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    struct MHD_Daemon *server =
        MHD_start_daemon(MHD_USE_POLL_INTERNAL_THREAD, 0, NULL, NULL, note_request, &seen,
                         MHD_OPTION_SOCK_ADDR, &loopback, MHD_OPTION_END);
    assert_non_null(server);
    const char *url = aw_arena_printf(&arena, "registry.url=http://127.0.0.1:%u/api/",
                                      MHD_get_daemon_info(server, MHD_DAEMON_INFO_BIND_PORT)->port);
    struct job *job =
        fixture_job(FIXTURE_JOB, SET(url, "registry.headers.content-type=application/json"));
    struct registry *registry = registry_connect(&job->registry);
    struct registry_version latest;
    struct aw_error err;
    assert_int_equal(registry_read_latest(registry, "s", &arena, &latest, &err),
                     REGISTRY_FORBIDDEN);
    MHD_stop_daemon(server);

    const char *request = aw_buffer_text(&seen);
    fixture_assert_contains(request, "GET /api/subjects/s/versions\n");
    fixture_assert_contains(request, "\nAccept: application/vnd.schemaregistry.v1+json, ");
    fixture_assert_contains(request, "\ncontent-type: application/json\n");
    assert_null(strstr(request, "Content-Type"));
    registry_destroy(registry);
    job_destroy(job);
    aw_buffer_free(&seen);
    aw_arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_jobs_header_replaces_the_default_of_that_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
