/* One call of the API: its retries, and what its answer means. Private to this folder. */
#pragma once

#include "service/registry/transport.h"

struct registry {
    struct transport *transport;
    atomic_bool interrupted;
    _Atomic uint64_t requests;
    _Atomic uint64_t errors;
    _Atomic uint32_t highest_id;
    int64_t quiet_until_ms; /* from Retry-After */
    /* The cache. */
    struct aw_arena arena;
    struct aw_table documents; /* by context and content */
    struct aw_table versions;  /* by the path that fetched them, as the next */
    struct aw_table found;
};

struct call {
    const char *path;
    const char *body;                        /* posted; NULL for a GET */
    bool (*makes_sense)(const json_t *body); /* of a 200 */
    bool optional_route;                     /* which older registries answer with their own 404 */
};

/* The answer's body lives in `arena`. */
AW_MUST_USE enum registry_status call_registry(struct registry *registry, const struct call *call,
                                               struct aw_arena *arena, const json_t **body,
                                               struct aw_error *err);

/* `text` percent-encoded, in `arena`. */
const char *call_escape(struct aw_arena *arena, const char *text);

/* The value of an id or a version number; 0 if `json` is not one. */
int call_number(const json_t *json);
