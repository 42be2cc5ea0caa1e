/* Which of librdkafka's properties are the service's own to set, and which are secret. */
#pragma once

#include "service/job/settings.h"

struct reserved_property {
    const char *name;
    /* Spellings of the value that the service sets anyway; ended by NULL, and often empty. */
    const char *accepted[4];
    const char *reason;
};

extern const struct reserved_property reserved_properties[];
extern const size_t reserved_property_count;

/* The one name that all of a property's aliases stand for. */
const char *property_canonical_name(const char *name);

/* NULL for a property that a job may set freely. */
const struct reserved_property *property_find_reserved(const char *name);

enum setting_secrecy property_secrecy(const char *name);

#define PROPERTY_METHOD "sasl.oauthbearer.method"
#define PROPERTY_TOKEN_URL "sasl.oauthbearer.token.endpoint.url"
#define PROPERTY_CLIENT_ID "sasl.oauthbearer.client.id"
#define PROPERTY_CLIENT_SECRET "sasl.oauthbearer.client.secret"
#define PROPERTY_SCOPE "sasl.oauthbearer.scope"
#define PROPERTY_EXTENSIONS "sasl.oauthbearer.extensions"
#define PROPERTY_TOKEN_CA "https.ca.location"

/* Whether it is one of those. They have librdkafka's names, but only the service reads them, as
 * some builds of librdkafka cannot fetch tokens. */
bool property_is_of_grant(const char *name);
