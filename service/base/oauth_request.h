/* One request to a token server. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

#include "lib/base/error.h"

struct oauth_grant {
    const char *token_url;
    const char *client_id;
    const char *client_secret;
    const char *scope;   /* or NULL */
    const char *ca_file; /* NULL for the system's authorities */
};

struct oauth_reply {
    char *token; /* release with free() */
    int64_t life_ms;
    int64_t retry_after_ms; /* on failure */
};

/* Fails with AW_ERROR_RUNTIME if a setting is at fault, else TRANSIENT. `names` spells each
 * setting, for advice. libcurl must have been initialized. */
AW_MUST_USE bool oauth_request(const struct oauth_grant *grant, const struct oauth_grant *names,
                               const atomic_bool *interrupted, struct oauth_reply *reply,
                               struct aw_error *err);
