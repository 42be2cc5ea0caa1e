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
    HTTP_METHOD_NOT_ALLOWED = 405,
    HTTP_PROXY_UNAUTHORIZED = 407,
    HTTP_CONFLICT = 409,
    HTTP_TOO_LARGE = 413,
    HTTP_UNPROCESSABLE = 422,
    HTTP_TOO_MANY_REQUESTS = 429,
    HTTP_NOT_IMPLEMENTED = 501,
};

/* The `error_code` in the body of a 404. */
enum registry_error_code {
    REGISTRY_NO_SUBJECT = 40401,
    REGISTRY_NO_VERSION = 40402,
    REGISTRY_NO_SCHEMA = 40403,
    REGISTRY_LAST_ABSENCE = 40499,
};

enum {
    TRANSPORT_WIDTH = 8, /* requests under way at once */
};

struct transport_request {
    const char *path; /* with its query, percent-encoded */
    const char *body; /* posted; NULL for a GET */
    bool native;      /* the path is in Apicurio's own API, on the same server */
    bool as_text;     /* the body of a 200 is not parsed, and comes as one JSON string */
};

struct transport_reply {
    long status;  /* 0 when no answer came */
    json_t *body; /* the caller's; NULL if it is not JSON */
    int64_t retry_after_ms;
};

struct transport_exchange {
    struct transport_request request;
    struct transport_reply reply;
    /* Why no answer came: AW_ERROR_RUNTIME if a setting is at fault, else TRANSIENT. */
    struct aw_error error;
};

struct transport {
    const char *address; /* for messages; over HTTP, the URL */
    const char *native_address;
    /* Sends up to TRANSPORT_WIDTH requests side by side, and waits for them all. */
    void (*exchange)(struct transport *transport, struct transport_exchange *exchanges,
                     size_t count, const atomic_bool *interrupted);
    void (*destroy)(struct transport *transport);
};

AW_MUST_USE struct transport *transport_over_http(const struct job_registry *settings);
AW_MUST_USE struct transport *transport_in_memory(void);

/* A client that owns `transport`. */
AW_MUST_USE struct registry *registry_over(struct transport *transport);
