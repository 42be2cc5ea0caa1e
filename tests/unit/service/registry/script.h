/* A registry in memory, whose answers a test can replace. Any thread may call these. */
#pragma once

#include "service/registry/transport.h"
#include "tests/unit/service/job/fixture.h"

/* JSON is written with ' for ", and a schema inside it with ` for \". */
struct script_rule {
    const char *request; /* "GET /path" or "POST /path"; any request that starts so */
    long status;         /* 0 for no answer */
    const char *body;
    int times; /* 0 for ever */
    int64_t retry_after_ms;
    void (*before)(void); /* runs first, as if another client were quicker */
};

/* A client of a new, empty registry. There is one at a time. */
struct registry *script_start(void);

/* The latest rule that fits wins. */
void script_add(struct script_rule rule);
void script_clear(void);

/* How many requests have started so. */
size_t script_count(const char *request);

/* The most requests that were sent side by side. */
size_t script_widest(void);

/* Registers behind the client's back, and returns the id. */
uint32_t script_register(const char *subject, const char *schema);

/* A record whose fields, such as "a b", are ints. Valid until the next call. */
const char *script_record(const char *name, const char *fields);
