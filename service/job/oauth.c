#include "service/job/oauth.h"

#include <ctype.h>
#include <curl/curl.h>
#include <stdlib.h>
#include <strings.h>

#include "service/job/properties.h"

static const struct oauth_grant REGISTRY_NAMES = {
    .token_url = "registry.oauth.token_url",
    .client_id = "registry.oauth.client_id",
    .client_secret = "registry.oauth.client_secret",
    .scope = "registry.oauth.scope",
    .ca_file = "registry.oauth.ca_file",
};

static const struct oauth_grant KAFKA_NAMES = {
    .token_url = "kafka." PROPERTY_TOKEN_URL,
    .client_id = "kafka." PROPERTY_CLIENT_ID,
    .client_secret = "kafka." PROPERTY_CLIENT_SECRET,
    .scope = "kafka." PROPERTY_SCOPE,
    .ca_file = "kafka." PROPERTY_TOKEN_CA,
};

static bool is_given(const struct oauth_grant *grant)
{
    return grant->token_url != NULL || grant->client_id != NULL || grant->client_secret != NULL ||
           grant->scope != NULL || grant->ca_file != NULL;
}

static bool is_plain_http_url(const char *text)
{
    const char *scheme_end = strstr(text, "://");
    if (strncasecmp(text, "http://", 7) != 0 && strncasecmp(text, "https://", 8) != 0)
        return false;
    CURLU *url = curl_url();
    if (url == NULL)
        abort();
    bool parses = curl_url_set(url, CURLUPART_URL, text, 0) == CURLUE_OK;
    curl_url_cleanup(url);
    return parses && strpbrk(scheme_end, "@#") == NULL;
}

static bool check_grant(const struct oauth_grant *grant, const struct oauth_grant *names,
                        const struct node *node, struct aw_error *err)
{
    const char *missing = grant->token_url == NULL       ? names->token_url
                          : grant->client_id == NULL     ? names->client_id
                          : grant->client_secret == NULL ? names->client_secret
                                                         : NULL;
    if (missing != NULL)
        return NODE_FAIL(node, err,
                         "`%s` is missing or empty\n  OAuth needs the token server's URL, and the "
                         "client's id and secret",
                         missing);
    if (!is_plain_http_url(grant->token_url))
        return NODE_FAIL(node, err,
                         "`%s` must be an http:// or https:// URL with no @ or #\n  the client's "
                         "id and secret have settings of their own",
                         names->token_url);
    if (grant->ca_file != NULL && strncasecmp(grant->token_url, "https:", 6) != 0)
        return NODE_FAIL(node, err,
                         "`%s` applies only to an https:// URL\n  change %s, or remove it",
                         names->ca_file, names->token_url);
    return true;
}

static bool read_registry_grant(const struct job_reader *reader, const struct node *node)
{
    struct job_registry *registry = &reader->job->registry;
    if (!is_given(&registry->oauth))
        return true;
    if (!check_grant(&registry->oauth, &REGISTRY_NAMES, node, reader->err))
        return false;
    struct oauth_grant grant = registry->oauth;
    if (grant.ca_file == NULL)
        grant.ca_file = registry->tls.ca_file;
    registry->tokens = oauth_create(&grant, &REGISTRY_NAMES);
    return true;
}

/* NULL if the job does not set it. */
static const char *property(const struct job *job, const char *name)
{
    for (size_t i = 0; i < job->kafka.count; i++) {
        if (strcmp(property_canonical_name(job->kafka.items[i].name), name) == 0)
            return job->kafka.items[i].value;
    }
    return NULL;
}

static bool property_is(const struct job *job, const char *name, const char *word)
{
    const char *value = property(job, name);
    return value != NULL && strcasecmp(value, word) == 0;
}

/* Whether librdkafka is told to make unsigned tokens itself, as for a broker in development. */
static bool makes_own_tokens(const struct job *job)
{
    static const char name[] = "enable.sasl.oauthbearer.unsecure.jwt";
    return property_is(job, name, "true") || property_is(job, name, "t") ||
           property_is(job, name, "1");
}

static bool needs_tokens(const struct job *job)
{
    return (property_is(job, "security.protocol", "sasl_ssl") ||
            property_is(job, "security.protocol", "sasl_plaintext")) &&
           property_is(job, "sasl.mechanism", "OAUTHBEARER") && !makes_own_tokens(job);
}

/* Refuses the properties of OAuth that would have no effect. */
static bool check_properties(const struct job *job, const struct node *kafka, struct aw_error *err)
{
    static const char prefix[] = "sasl.oauthbearer.";
    for (size_t i = 0; i < job->kafka.count; i++) {
        const char *name = job->kafka.items[i].name;
        const char *value = job->kafka.items[i].value;
        const struct node *node = node_get(kafka, name);
        if (strcmp(name, PROPERTY_METHOD) == 0 && strcasecmp(value, "default") == 0)
            continue;
        if (strcmp(name, PROPERTY_METHOD) == 0 && strcasecmp(value, "oidc") != 0)
            return NODE_FAIL(node, err, "expected `oidc` or `default`");
        if (property_is_of_grant(name) && !needs_tokens(job))
            return NODE_FAIL(node, err,
                             "applies only with `security.protocol: SASL_SSL` or `SASL_PLAINTEXT`, "
                             "`sasl.mechanism: OAUTHBEARER` and no unsecured JWT\n"
                             "  set those, or remove this");
        if (!property_is_of_grant(name) && needs_tokens(job) &&
            (strncmp(name, prefix, strlen(prefix)) == 0 || strcmp(name, "https.ca.pem") == 0))
            return NODE_FAIL(node, err,
                             "the service fetches tokens itself, by a client's id and secret, and "
                             "does not use this property\n  remove it");
    }
    return true;
}

/* By RFC 7628. `pair` is cut in two. */
static const char *split_extension(char *pair)
{
    char *end = pair;
    while (isalpha((uint8_t)*end))
        end++;
    if (end == pair || *end != '=')
        return NULL;
    *end = '\0';
    const char *value = ++end;
    while (*end >= ' ' && *end <= '~')
        end++;
    return *end == '\0' && strcmp(pair, "auth") != 0 ? value : NULL;
}

static bool read_extensions(const struct job_reader *reader, const struct node *kafka)
{
    struct job *job = reader->job;
    struct job_oauthbearer *bearer = &job->oauthbearer;
    const char *list = property(job, PROPERTY_EXTENSIONS);
    char *rest = aw_arena_copy_text(&job->arena, list != NULL ? list : "");
    for (char *name; (name = strtok_r(rest, ",", &rest)) != NULL;) {
        name += strspn(name, " ");
        const char *value = split_extension(name);
        if (value == NULL)
            return NODE_FAIL(node_get(kafka, PROPERTY_EXTENSIONS), reader->err,
                             "expected NAME=VALUE,NAME=VALUE\n  a name is of letters and is not "
                             "`auth`, and a value is ASCII");
        AW_PUSH(&job->arena, bearer->extensions, bearer->extension_size, name);
        AW_PUSH(&job->arena, bearer->extensions, bearer->extension_size, value);
    }
    return true;
}

static bool read_kafka_grant(const struct job_reader *reader, const struct node *kafka)
{
    struct job *job = reader->job;
    if (!check_properties(job, kafka, reader->err))
        return false;
    if (!needs_tokens(job))
        return true;
    const struct oauth_grant grant = {
        .token_url = property(job, PROPERTY_TOKEN_URL),
        .client_id = property(job, PROPERTY_CLIENT_ID),
        .client_secret = property(job, PROPERTY_CLIENT_SECRET),
        .scope = property(job, PROPERTY_SCOPE),
        .ca_file = property(job, PROPERTY_TOKEN_CA),
    };
    if (!is_given(&grant) && job->registry.tokens == NULL)
        return NODE_FAIL(kafka, reader->err,
                         "OAUTHBEARER has no source of tokens\n  set " PROPERTY_TOKEN_URL
                         ", " PROPERTY_CLIENT_ID " and " PROPERTY_CLIENT_SECRET
                         "; or `registry.oauth`, which then serves both");
    if (is_given(&grant) && !check_grant(&grant, &KAFKA_NAMES, kafka, reader->err))
        return false;
    job->oauthbearer.tokens =
        is_given(&grant) ? oauth_create(&grant, &KAFKA_NAMES) : job->registry.tokens;
    return read_extensions(reader, kafka);
}

bool job_read_oauth(const struct job_reader *reader, const struct node *root)
{
    return read_registry_grant(reader, node_get(node_get(root, "registry"), "oauth")) &&
           read_kafka_grant(reader, node_get(root, "kafka"));
}
