#include "service/http/server.h"

#include <errno.h>
#include <microhttpd.h>
#include <netdb.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "lib/base/memory.h"
#include "service/base/clock.h"
#include "service/http/answer.h"

enum {
    /* A new connection past this many closes the oldest. A limit that turned newcomers away would
     * let idle clients keep the probes out. */
    MOST_CONNECTIONS = 64,
    /* Closed connections linger until the server's next turn. */
    MOST_DESCRIPTORS = 4 * MOST_CONNECTIONS,
    IDLE_SECONDS = 10,
};

struct http_server {
    struct MHD_Daemon *daemon;
    struct metrics_board *board;
    struct MHD_Connection *connections[MOST_CONNECTIONS]; /* oldest first; the server thread's */
    size_t connection_count;
};

static void forget_connection(struct http_server *server, const struct MHD_Connection *connection)
{
    size_t kept = 0;
    for (size_t i = 0; i < server->connection_count; i++) {
        if (server->connections[i] != connection)
            server->connections[kept++] = server->connections[i];
    }
    server->connection_count = kept;
}

static void on_connection(void *context, struct MHD_Connection *connection, void **unused,
                          enum MHD_ConnectionNotificationCode event)
{
    (void)unused;
    struct http_server *server = context;
    if (event == MHD_CONNECTION_NOTIFY_CLOSED) {
        forget_connection(server, connection);
        return;
    }
    if (server->connection_count == MOST_CONNECTIONS) {
        struct MHD_Connection *oldest = server->connections[0];
        int descriptor =
            MHD_get_connection_info(oldest, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
        (void)shutdown(descriptor, SHUT_RDWR);
        forget_connection(server, oldest);
    }
    server->connections[server->connection_count++] = connection;
}

/* Answers once the headers are in, so no body is ever read. The signature is the library's. */
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
                                  const char *path, const char *method, const char *version,
                                  const char *upload, size_t *upload_size, void **unused)
{
    (void)version, (void)upload, (void)upload_size, (void)unused;
    const struct http_server *server = context;
    struct http_answer answer = http_answer(server->board, method, path, clock_monotonic_ms());
    struct MHD_Response *response =
        MHD_create_response_from_buffer(answer.body.size, answer.body.data, MHD_RESPMEM_MUST_COPY);
    aw_buffer_free(&answer.body);
    if (response == NULL)
        return MHD_NO;
    (void)MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, answer.content_type);
    (void)MHD_add_response_header(response, MHD_HTTP_HEADER_ALLOW, "GET, HEAD");
    enum MHD_Result result = MHD_queue_response(connection, answer.status, response);
    MHD_destroy_response(response);
    return result;
}

/* The socket, or -1 with errno. */
static int listen_at(const struct addrinfo *address)
{
    const int on = 1;
    int listener = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener < 0)
        return -1;
    if (setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) == 0 &&
        bind(listener, address->ai_addr, address->ai_addrlen) == 0 &&
        listen(listener, SOMAXCONN) == 0)
        return listener;
    int failure = errno;
    (void)close(listener);
    errno = failure;
    return -1;
}

static int open_listener(const char *host, uint16_t port, const char **problem)
{
    char service[8];
    (void)snprintf(service, sizeof service, "%u", port);
    const struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    struct addrinfo *addresses = NULL;
    int status = getaddrinfo(host, service, &hints, &addresses);
    if (status != 0) {
        *problem = gai_strerror(status);
        return -1;
    }
    int listener = listen_at(addresses);
    if (listener < 0)
        *problem = strerror(errno);
    freeaddrinfo(addresses);
    return listener;
}

/* The thread blocks all signals, so that they interrupt the main loop's waits instead. */
static struct MHD_Daemon *start_daemon(struct http_server *server, int listener)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    struct MHD_Daemon *daemon = MHD_start_daemon(
        MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL, on_request, server,
        MHD_OPTION_LISTEN_SOCKET, listener, MHD_OPTION_NOTIFY_CONNECTION, on_connection, server,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)MOST_DESCRIPTORS, MHD_OPTION_CONNECTION_TIMEOUT,
        (unsigned)IDLE_SECONDS, MHD_OPTION_END);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return daemon;
}

struct http_server *http_server_start(const char *host, uint16_t port, struct metrics_board *board,
                                      struct aw_error *err)
{
    struct http_server *server = aw_allocate(1, sizeof *server);
    server->board = board;
    const char *problem = "the HTTP server did not start";
    int listener = open_listener(host, port, &problem);
    if (listener >= 0)
        server->daemon = start_daemon(server, listener);
    if (server->daemon == NULL) {
        aw_error_set(err, AW_ERROR_RUNTIME,
                     "cannot listen on %s port %u: %s\n"
                     "  set http.listen to another address; port 0 picks a free one",
                     host, port, problem);
        free(server);
        return NULL;
    }
    return server;
}

uint16_t http_server_port(const struct http_server *server)
{
    return MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_BIND_PORT)->port;
}

void http_server_stop(struct http_server *server)
{
    if (server == NULL)
        return;
    MHD_stop_daemon(server->daemon);
    free(server);
}
