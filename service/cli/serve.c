#include "service/cli/serve.h"

#include <librdkafka/rdkafka.h>
#include <signal.h>

#include "service/base/version.h"
#include "service/engine/engine.h"
#include "service/http/server.h"
#include "service/kafka/kafka.h"

static atomic_bool stop_requested;

static void request_stop(int signal_number)
{
    (void)signal_number;
    atomic_store(&stop_requested, true);
}

static void catch_stop_signals(void)
{
    struct sigaction action = {.sa_handler = request_stop, .sa_flags = SA_RESTART};
    (void)sigaction(SIGTERM, &action, NULL);
    /* A second Ctrl-C ends the process at once, which loses nothing either. */
    action.sa_flags |= (int)SA_RESETHAND;
    (void)sigaction(SIGINT, &action, NULL);
}

static bool run_on_kafka(const struct job *job, struct registry *registry,
                         struct metrics_board *board, bool until_end, struct aw_error *err)
{
    struct kafka *kafka = kafka_connect(job, err);
    if (kafka == NULL)
        return false;
    struct engine_setup setup = {
        .job = job,
        .source = kafka_source(kafka),
        .sink = kafka_sink(kafka),
        .catalog = catalog_start(job, registry),
        .board = board,
        .until_end = until_end,
        .ends_process = true,
        .stop = &stop_requested,
    };
    bool finished = engine_run(&setup, err);
    catalog_stop(setup.catalog);
    kafka_disconnect(kafka);
    return finished;
}

static struct http_server *start_server(const struct job *job, struct metrics_board *board,
                                        struct aw_error *err)
{
    const char *host = job->http.host;
    struct http_server *server = http_server_start(host, job->http.port, board, err);
    bool is_ipv6 = strchr(host, ':') != NULL;
    if (server != NULL)
        log_write(LOG_LEVEL_INFO, "listening on http://%s%s%s:%u", is_ipv6 ? "[" : "", host,
                  is_ipv6 ? "]" : "", http_server_port(server));
    return server;
}

bool serve_job(const struct job *job, struct registry *registry, bool until_end,
               struct aw_error *err)
{
    catch_stop_signals();
    log_write(LOG_LEVEL_INFO, "avroweld %s on librdkafka %s runs %s (%s)", AVROWELD_VERSION,
              rd_kafka_version_str(), job->name, job_mode_name(job->mode));
    struct metrics_board *board = metrics_board_create(job);
    struct http_server *server = start_server(job, board, err);
    bool finished = server != NULL && run_on_kafka(job, registry, board, until_end, err);
    http_server_stop(server);
    metrics_board_destroy(board);
    return finished;
}
