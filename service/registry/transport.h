/* What carries the API's requests: HTTP, or a registry in this process. */
#pragma once

#include <stdatomic.h>

#include "service/registry/registry.h"

enum http_status {
    HTTP_OK = 200,
    HTTP_BAD_REQUEST = 400,
    HTTP_UNAUTHORIZED = 401,
    HTTP_FORBIDDEN = 403,
    HTTP_NOT_FOUND = 404,
    HTTP_PROXY_UNAUTHORIZED = 407,
    HTTP_CONFLICT = 409,
    HTTP_TOO_LARGE = 413,
    HTTP_UNPROCESSABLE = 422,
};

/* The `error_code` in the body of a 404. */
enum registry_error_code {
    REGISTRY_NO_SUBJECT = 40401,
    REGISTRY_NO_VERSION = 40402,
    REGISTRY_NO_SCHEMA = 40403,
    REGISTRY_LAST_ABSENCE = 40499,
};

struct transport_request {
    const char *path; /* with its query, percent-encoded */
    const char *body; /* posted; NULL for a GET */
    const atomic_bool *interrupted;
};

struct transport_reply {
    long status;
    json_t *body; /* the caller's; NULL if it is not JSON */
    int64_t retry_after_ms;
};

struct transport {
    const char *address; /* for messages; over HTTP, the URL */
    /* False when no answer came: AW_ERROR_RUNTIME if a setting is at fault, else TRANSIENT. */
    bool (*exchange)(struct transport *transport, const struct transport_request *request,
                     struct transport_reply *reply, struct aw_error *err);
    void (*destroy)(struct transport *transport);
};

AW_MUST_USE struct transport *transport_over_http(const struct job_registry *settings);
AW_MUST_USE struct transport *transport_in_memory(void);

/* A client that owns `transport`. */
AW_MUST_USE struct registry *registry_over(struct transport *transport);
