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
    bool lacks_pages;       /* GET /schemas */
    /* The cache. */
    struct aw_arena arena;
    struct aw_table documents; /* by context and content */
    struct aw_table versions;  /* by number and subject */
    struct aw_table found;     /* documents, by the path that fetched them */
};

struct call {
    struct transport_request request;
    bool (*makes_sense)(const json_t *body); /* of a 200 */
    bool optional_route; /* which some registries lack: that is REGISTRY_ABSENT too */
    bool once;           /* it is not tried again */
};

/* The answer's body lives in `arena`. */
AW_MUST_USE enum registry_status call_registry(struct registry *registry, const struct call *call,
                                               struct aw_arena *arena, const json_t **body,
                                               struct aw_error *err);

/* Tries up to TRANSPORT_WIDTH calls once, side by side. One that fails has a NULL body, and is left
 * to call_registry, which can wait and explain. */
void call_side_by_side(struct registry *registry, const struct call *calls, size_t count,
                       struct aw_arena *arena, const json_t **bodies);

/* `text` percent-encoded, in `arena`. */
const char *call_escape(struct aw_arena *arena, const char *text);

void registry_note_id(struct registry *registry, uint32_t id);

/* The text at `key`, or NULL. */
const char *call_text(const json_t *object, const char *key);

/* The value of an id or a version number; 0 if `json` is not one. */
int call_number(const json_t *json);
