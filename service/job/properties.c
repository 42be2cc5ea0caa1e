#include "service/job/properties.h"

#include "service/base/text.h"

#define OFF "false", "f", "0"
#define ON "true", "t", "1"

const struct reserved_property reserved_properties[] = {
    {"group.id", {0}, "the setting `name` is the consumer group"},
    {"transactional.id", {0}, "it is made of the settings `name` and `replica`"},
    {"enable.auto.commit", {OFF}, "offsets are committed with the output, never before it"},
    {"enable.auto.offset.store", {OFF}, "offsets are committed with the output, never before it"},
    {"auto.commit.interval.ms", {0}, "the setting `commit_interval` says how often to commit"},
    {"offset.store.method", {"broker"}, "progress is kept in the group's offsets"},
    {"auto.offset.reset",
     {"error"},
     "a reset would skip or repeat records unnoticed; an input's `start` says where to begin"},
    {"isolation.level", {"read_committed"}, "aborted records must not reach the output"},
    {"enable.partition.eof", {ON}, "the service needs to see where partitions end"},
    {"group.protocol",
     {"classic"},
     "transactions are fenced by the classic protocol's generations"},
    {"group.protocol.type", {"consumer"}, "the replicas form an ordinary consumer group"},
    {"group.remote.assignor", {0}, "the classic protocol assigns partitions in the client"},
    {"enable.idempotence", {ON}, "retries must neither repeat nor reorder records"},
    {"acks", {"all", "-1"}, "a record must be on all in-sync replicas before its offset commits"},
    {"queuing.strategy", {"fifo"}, "records keep their order"},
    {"partitioner",
     {"murmur2_random", "murmur2"},
     "keyed records go where Java's murmur2 partitioner puts them"},
    {"sticky.partitioning.linger.ms", {"0"}, "a keyless record follows its input partition"},
    {"delivery.report.only.error", {0}, "the service chooses which delivery reports it needs"},
    {"enable.gapless.guarantee",
     {OFF},
     "a refused record becomes a dead letter, not a fatal error"},
    {"allow.auto.create.topics", {OFF}, "the service creates no topics"},
    {"topic.blacklist", {0}, "it could hide an input"},
    {"api.version.request", {ON}, "transactions and headers need the broker's versions"},
    {"enabled_events", {0}, "the service chooses its own events"},
    {"log.queue", {0}, "librdkafka's messages go to the service's log"},
    {"statistics.interval.ms", {"0"}, "nothing reads librdkafka's statistics; see /metrics"},
    {"plugin.library.paths", {0}, "interceptors would act outside the transaction"},
    {"test.mock.num.brokers", {0}, "output would go to a mock cluster; see `avroweld demo`"},
};

const size_t reserved_property_count = AW_COUNT_OF(reserved_properties);

const char *property_canonical_name(const char *name)
{
    static const struct job_pair aliases[] = {
        {"metadata.broker.list", "bootstrap.servers"},
        {"auto.commit.enable", "enable.auto.commit"},
        {"request.required.acks", "acks"},
        {"message.send.max.retries", "retries"},
        {"max.in.flight.requests.per.connection", "max.in.flight"},
        {"queue.buffering.max.ms", "linger.ms"},
        {"delivery.timeout.ms", "message.timeout.ms"},
        {"compression.codec", "compression.type"},
        {"max.partition.fetch.bytes", "fetch.message.max.bytes"},
        {"sasl.mechanisms", "sasl.mechanism"},
    };
    /* librdkafka takes any topic property with this prefix too. */
    static const char prefix[] = "topic.";
    if (strncmp(name, prefix, strlen(prefix)) == 0 && strcmp(name, "topic.blacklist") != 0)
        name += strlen(prefix);
    for (size_t i = 0; i < AW_COUNT_OF(aliases); i++) {
        if (strcmp(aliases[i].name, name) == 0)
            return aliases[i].value;
    }
    return name;
}

const struct reserved_property *property_find_reserved(const char *name)
{
    const char *canonical = property_canonical_name(name);
    for (size_t i = 0; i < reserved_property_count; i++) {
        if (strcmp(reserved_properties[i].name, canonical) == 0)
            return &reserved_properties[i];
    }
    return NULL;
}

/* By parts of the name, so that properties of newer librdkafka versions are covered too. */
enum setting_secrecy property_secrecy(const char *name)
{
    static const char *const parts[] = {
        "password", "passphrase", "secret", ".pem", "oauthbearer.config", "oauthbearer.extensions",
        "jaas",     "kinit.cmd",
    };
    for (size_t i = 0; i < AW_COUNT_OF(parts); i++) {
        if (strstr(name, parts[i]) != NULL)
            return SETTING_SECRET;
    }
    bool names_user = strcmp(name, "sasl.username") == 0 || strcmp(name, PROPERTY_CLIENT_ID) == 0;
    return names_user ? SETTING_PRIVATE : SETTING_PUBLIC;
}

bool property_is_of_grant(const char *name)
{
    static const char *const names[] = {
        PROPERTY_METHOD, PROPERTY_TOKEN_URL,  PROPERTY_CLIENT_ID, PROPERTY_CLIENT_SECRET,
        PROPERTY_SCOPE,  PROPERTY_EXTENSIONS, PROPERTY_TOKEN_CA,  NULL};
    return text_find_word(names, name) >= 0;
}
