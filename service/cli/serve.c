#include "service/cli/serve.h"

#include <librdkafka/rdkafka.h>

#include "service/base/stop_signal.h"
#include "service/base/version.h"
#include "service/http/server.h"
#include "service/kafka/kafka.h"
#include "service/runtime/runtime.h"

static bool run_on_kafka(const struct job *job, struct registry *registry,
                         struct metrics_board *board, struct state_folder *folder, bool until_end,
                         const atomic_bool *stop, struct aw_error *err)
{
    struct kafka *kafka = kafka_connect(job, err);
    if (kafka == NULL)
        return false;
    struct runtime_setup setup = {
        .job = job,
        .source = kafka_source(kafka),
        .sink = kafka_sink(kafka),
        .catalog = catalog_start(job, registry),
        .board = board,
        .folder = folder,
        .until_end = until_end,
        .ends_process = folder == NULL,
        .stop = stop,
    };
    bool finished = runtime_run(&setup, err);
    catalog_stop(setup.catalog);
    kafka_disconnect(kafka);
    return finished;
}

/* Damage can show at any read. All is then begun again, as by a new process with no state. */
static bool run_with_state(const struct job *job, struct registry *registry,
                           struct metrics_board *board, bool until_end, const atomic_bool *stop,
                           struct aw_error *err)
{
    if (job->state.dir == NULL)
        return run_on_kafka(job, registry, board, NULL, until_end, stop, err);
    struct state_folder folder;
    bool finished = false;
    for (bool goes = state_folder_open(&folder, job, err); goes;
         goes = !finished && state_folder_recover(&folder, err))
        finished = run_on_kafka(job, registry, board, &folder, until_end, stop, err);
    state_folder_close(&folder);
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
    const atomic_bool *stop = stop_signal_catch();
    log_write(LOG_LEVEL_INFO, "avroweld %s on librdkafka %s runs %s (%s)", AVROWELD_VERSION,
              rd_kafka_version_str(), job->name, job_mode_name(job->mode));
    struct metrics_board *board = metrics_board_create(job);
    struct http_server *server = start_server(job, board, err);
    bool finished = server != NULL && run_with_state(job, registry, board, until_end, stop, err);
    http_server_stop(server);
    metrics_board_destroy(board);
    return finished;
}
