/* The probes, /metrics and /status: read-only answers from a board, on a thread of their own. */
#pragma once

#include "service/metrics/metrics.h"

struct http_server;

/* Port 0 picks a free one. Borrows `board`. NULL, with AW_ERROR_RUNTIME, when the address cannot
 * be had. */
AW_MUST_USE struct http_server *http_server_start(const char *host, uint16_t port,
                                                  struct metrics_board *board,
                                                  struct aw_error *err);

uint16_t http_server_port(const struct http_server *server);

/* Closes every connection and frees the server. Accepts NULL. */
void http_server_stop(struct http_server *server);
