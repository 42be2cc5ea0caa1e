#include "service/cli/serve.h"

#include <librdkafka/rdkafka.h>

#include "service/base/stop_signal.h"
#include "service/base/version.h"
#include "service/http/server.h"
#include "service/kafka/kafka.h"

static bool run_on_kafka(struct runtime_setup setup, const struct job *client,
                         struct registry *registry, struct aw_error *err)
{
    struct kafka *kafka = kafka_connect(client, err);
    if (kafka == NULL)
        return false;
    setup.source = kafka_source(kafka);
    setup.sink = kafka_sink(kafka);
    setup.catalog = catalog_start(setup.job, registry);
    setup.ends_process = setup.folder == NULL;
    bool finished = runtime_run(&setup, err);
    catalog_stop(setup.catalog);
    kafka_disconnect(kafka);
    return finished;
}

/* Damage can show at any read. All is then begun again, as by a new process with no state. */
bool serve_runtime(struct runtime_setup setup, const struct job *client, struct registry *registry,
                   struct aw_error *err)
{
    if (setup.job->state.dir == NULL)
        return run_on_kafka(setup, client, registry, err);
    struct state_folder folder;
    setup.folder = &folder;
    bool finished = false;
    for (bool goes = state_folder_open(&folder, setup.job, err); goes;
         goes = !finished && state_folder_recover(&folder, err))
        finished = run_on_kafka(setup, client, registry, err);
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
    struct runtime_setup setup = {.job = job, .board = board, .until_end = until_end, .stop = stop};
    bool finished = server != NULL && serve_runtime(setup, job, registry, err);
    http_server_stop(server);
    metrics_board_destroy(board);
    return finished;
}
