/* Access tokens by the client credentials grant of RFC 6749, for the registry and for Kafka. */
#pragma once

#include "service/base/oauth_request.h"

struct oauth_token {
    char *text; /* release with free(); the log masks it */
    int64_t life_left_ms;
};

/* Keeps the current token of one grant. Any thread may use it. */
struct oauth;

/* Asks for nothing yet. `names` spells each setting, for advice. The texts are not copied. */
AW_MUST_USE struct oauth *oauth_create(const struct oauth_grant *grant,
                                       const struct oauth_grant *names);
void oauth_destroy(struct oauth *oauth);

/* Renews a token that is half through its life, and gives the old one while that fails. Fails with
 * AW_ERROR_RUNTIME if a setting is at fault, else TRANSIENT. For a pause after a failed request, it
 * answers the same and does not ask. */
AW_MUST_USE bool oauth_get(struct oauth *oauth, const atomic_bool *interrupted,
                           struct oauth_token *token, struct aw_error *err);

/* Forgets a token that a server has refused, unless it has been replaced already. */
void oauth_discard(struct oauth *oauth, const char *text);

/* Whether the token server has ever given a token. */
bool oauth_has_worked(struct oauth *oauth);
