#include "service/kafka/client.h"

#include <inttypes.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <syslog.h>

#include "lib/base/memory.h"
#include "service/base/clock.h"
#include "service/base/text.h"
#include "service/job/properties.h"
#include "service/kafka/background_call.h"
#include "service/kafka/oauthbearer.h"

enum {
    COMPLAINT_SIZE = 512,
};

static const struct client_property COMMON_DEFAULTS[] = {
    {"client.id", "avroweld"},
    {"socket.nagle.disable", "true"},
    {"socket.keepalive.enable", "true"},
    {"reconnect.backoff.max.ms", "2000"},
    {"retry.backoff.ms", "20"},
    {"topic.metadata.refresh.interval.ms", "10000"},
    {"log.connection.close", "false"},
    {"check.crcs", "true"},
    {NULL, NULL},
};

static const struct client_property CONSUMER_DEFAULTS[] = {
    /* The least, since librdkafka refuses a fetch.max.bytes under it. */
    {"message.max.bytes", "1000"},
    {NULL, NULL},
};

static const struct client_property COMMON_FIXED[] = {
    {"allow.auto.create.topics", "false"},
    {NULL, NULL},
};

static const char *const ROUTINE_FACILITIES[] = {
    "CONFWARN",   /* one `kafka` block serves all clients, so each meets the others' settings */
    "AUTOCREATE", /* only the demo's embedded cluster cannot be told to create no topics */
    "GETPID",     /* a retry while a predecessor's transaction ends; we report one that lasts */
    NULL,
};

static void on_log(const rd_kafka_t *handle, int level, const char *facility, const char *text)
{
    (void)handle;
    bool matters = level <= LOG_WARNING && text_find_word(ROUTINE_FACILITIES, facility) < 0;
    enum log_level ours = matters ? LOG_LEVEL_WARNING : LOG_LEVEL_DEBUG;
    log_write(level == LOG_DEBUG ? LOG_LEVEL_INFO : ours, "kafka: %s", text);
}

static void note_refused_token(struct client *client, const char *reason)
{
    bool follows_outage = oauthbearer_note_refusal(client->bearer);
    /* A producer opens only after a consumer was let in, so the settings are not at fault. */
    if (!follows_outage && rd_kafka_type(client->handle) == RD_KAFKA_CONSUMER)
        aw_error_set(&client->refusal, AW_ERROR_RUNTIME,
                     "the broker refused our OAuth token: %s\n"
                     "  check that the listener offers OAUTHBEARER, and the issuer, audience, "
                     "scope and extensions that it expects",
                     reason);
}

static void on_error(rd_kafka_t *handle, int code, const char *reason, void *opaque)
{
    (void)handle;
    struct client *client = opaque;
    if (code == RD_KAFKA_RESP_ERR__AUTHENTICATION && client->bearer != NULL)
        note_refused_token(client, reason);
    else if (code == RD_KAFKA_RESP_ERR__AUTHENTICATION)
        aw_error_set(&client->refusal, AW_ERROR_RUNTIME,
                     "the broker refused our credentials: %s\n"
                     "  check the sasl.* settings under `kafka`; on Kafka 4, SCRAM needs "
                     "librdkafka 2.6.1, and this is %s",
                     reason, rd_kafka_version_str());
    else if (code == RD_KAFKA_RESP_ERR__SSL && strstr(reason, "certificate") != NULL)
        aw_error_set(&client->refusal, AW_ERROR_RUNTIME,
                     "no TLS connection to the broker: %s\n"
                     "  check the ssl.* settings under `kafka`",
                     reason);
}

/* A request to join the group may rightly wait for minutes, so only TCP can tell that its peer is
 * gone. The kernel's own keepalive begins after two hours. */
static int open_socket(int domain, int type, int protocol, void *opaque)
{
    (void)opaque;
    static const int idle_s = 5;
    static const int interval_s = 2;
    static const int probes = 5;
    int descriptor = socket(domain, type | SOCK_CLOEXEC, protocol);
    if (descriptor < 0)
        return descriptor;
    (void)setsockopt(descriptor, IPPROTO_TCP, TCP_KEEPIDLE, &idle_s, sizeof idle_s);
    (void)setsockopt(descriptor, IPPROTO_TCP, TCP_KEEPINTVL, &interval_s, sizeof interval_s);
    (void)setsockopt(descriptor, IPPROTO_TCP, TCP_KEEPCNT, &probes, sizeof probes);
    return descriptor;
}

static bool set_property(rd_kafka_conf_t *conf, const char *name, const char *value,
                         struct aw_error *err)
{
    char why[COMPLAINT_SIZE];
    if (rd_kafka_conf_set(conf, name, value, why, sizeof why) == RD_KAFKA_CONF_OK)
        return true;
    return AW_FAIL(err, AW_ERROR_USAGE, "kafka.%s: %s", name, why);
}

static bool set_properties(rd_kafka_conf_t *conf, const struct client_property *properties,
                           struct aw_error *err)
{
    for (; properties != NULL && properties->name != NULL; properties++) {
        if (!set_property(conf, properties->name, properties->value, err))
            return false;
    }
    return true;
}

static bool set_job_properties(rd_kafka_conf_t *conf, const struct job *job, rd_kafka_type_t type,
                               struct aw_error *err)
{
    for (size_t i = 0; i < job->kafka.count; i++) {
        const struct job_pair *pair = &job->kafka.items[i];
        /* It is about what is produced, but a consumer would demand fetches of that size. */
        if (type == RD_KAFKA_CONSUMER && strcmp(pair->name, "message.max.bytes") == 0)
            continue;
        if (!property_is_of_grant(pair->name) && !set_property(conf, pair->name, pair->value, err))
            return false;
    }
    return true;
}

static bool supply_tokens(struct client *client, const struct job *job, struct aw_error *err)
{
    if (job->oauthbearer.tokens == NULL)
        return true;
    client->bearer = oauthbearer_start(client->handle, &job->oauthbearer, err);
    if (client->bearer == NULL)
        client_close(client);
    return client->bearer != NULL;
}

const char *client_spell(int64_t number, char text[CLIENT_NUMBER_SIZE])
{
    (void)snprintf(text, CLIENT_NUMBER_SIZE, "%" PRId64, number);
    return text;
}

bool client_open(struct client *client, const struct job *job, const struct client_recipe *recipe,
                 struct aw_error *err)
{
    *client = (struct client){.requests = aw_allocate(1, sizeof *client->requests)};
    const char *timeout = CLIENT_VALUE(CLIENT_SOCKET_TIMEOUT_MS);
    const struct client_property timeouts[] = {
        {"socket.timeout.ms", timeout},
        {"socket.connection.setup.timeout.ms", timeout},
        {NULL, NULL},
    };
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    rd_kafka_conf_set_opaque(conf, client);
    rd_kafka_conf_set_log_cb(conf, on_log);
    rd_kafka_conf_set_error_cb(conf, on_error);
    rd_kafka_conf_set_socket_cb(conf, open_socket);
    requests_watch(client->requests, conf);
    if (set_properties(conf, COMMON_DEFAULTS, err) && set_properties(conf, timeouts, err) &&
        (recipe->type != RD_KAFKA_CONSUMER || set_properties(conf, CONSUMER_DEFAULTS, err)) &&
        set_properties(conf, recipe->defaults, err) &&
        set_job_properties(conf, job, recipe->type, err) &&
        set_properties(conf, COMMON_FIXED, err) && set_properties(conf, recipe->fixed, err)) {
        if (recipe->adjust != NULL)
            recipe->adjust(conf);
        char why[COMPLAINT_SIZE];
        client->handle = rd_kafka_new(recipe->type, conf, why, sizeof why);
        if (client->handle != NULL)
            return supply_tokens(client, job, err);
        aw_error_set(err, AW_ERROR_USAGE, "the settings under `kafka` cannot be used: %s", why);
    }
    rd_kafka_conf_destroy(conf);
    free(client->requests);
    client->requests = NULL;
    return false;
}

/* What a client's threads use until they end. */
struct remains {
    rd_kafka_t *handle;
    struct requests *requests;
};

static void *destroy(void *argument)
{
    struct remains *remains = argument;
    rd_kafka_destroy_flags(remains->handle, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE);
    free(remains->requests);
    free(remains);
    return NULL;
}

/* rd_kafka_destroy can wait for ever, as when a topic that the client reads has been deleted. */
void client_close(struct client *client)
{
    if (client->handle == NULL)
        return;
    oauthbearer_stop(client->bearer);
    client->bearer = NULL;
    struct remains *remains = aw_allocate(1, sizeof *remains);
    *remains = (struct remains){client->handle, client->requests};
    client->handle = NULL;
    client->requests = NULL;
    struct background_call *call = background_call_start(destroy, remains);
    void *nothing = NULL;
    if (background_call_wait(call, CLIENT_PATIENCE_MS, &nothing))
        return;
    log_write(LOG_LEVEL_DEBUG, "a Kafka client is slow to close; going on without it");
    background_call_abandon(call);
}

bool client_check_fetches(const struct client *client, struct aw_error *err)
{
    int64_t timed_out_ms = client->requests->fetch_timed_out_ms;
    /* If no other has timed out since, nothing is fetched from that broker any more. */
    if (timed_out_ms == 0 ||
        clock_monotonic_ms() - timed_out_ms >
            2 * client_number(client, "socket.timeout.ms") + CLIENT_PATIENCE_MS)
        return true;
    return AW_FAIL(err, AW_ERROR_TRANSIENT, "broker %d does not answer fetches",
                   (int)client->requests->silent_broker);
}

int64_t client_number(const struct client *client, const char *name)
{
    char text[COMPLAINT_SIZE] = "";
    size_t size = sizeof text;
    (void)rd_kafka_conf_get(rd_kafka_conf(client->handle), name, text, &size);
    return strtoll(text, NULL, 10);
}

const char *client_job_property(const struct job *job, const char *name, const char *otherwise)
{
    const char *canonical = property_canonical_name(name);
    for (size_t i = 0; i < job->kafka.count; i++) {
        if (strcmp(property_canonical_name(job->kafka.items[i].name), canonical) == 0)
            return job->kafka.items[i].value;
    }
    return otherwise;
}

bool client_is_denied(rd_kafka_resp_err_t code)
{
    return code == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED ||
           code == RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED ||
           code == RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED ||
           code == RD_KAFKA_RESP_ERR_TRANSACTIONAL_ID_AUTHORIZATION_FAILED;
}

bool client_fail(rd_kafka_resp_err_t code, const char *doing, struct aw_error *err)
{
    bool denied = client_is_denied(code);
    aw_error_set(err, denied ? AW_ERROR_RUNTIME : AW_ERROR_TRANSIENT, "cannot %s: %s", doing,
                 rd_kafka_err2str(code));
    if (denied)
        aw_error_advise(err, CLIENT_ACL_ADVICE);
    return false;
}
