#include "tests/bench/client.h"

#include "tests/bench/tool.h"

static void set(rd_kafka_conf_t *conf, const char *name, const char *value)
{
    char why[256];
    REQUIRE(rd_kafka_conf_set(conf, name, value, why, sizeof why) != RD_KAFKA_CONF_INVALID, "%s",
            why);
}

static rd_kafka_t *open_with(rd_kafka_conf_t *conf, rd_kafka_type_t type,
                             const struct dataset *dataset, const struct property *properties)
{
    set(conf, "compression.type", dataset->compression);
    set(conf, "socket.nagle.disable", "true");
    set(conf, "log_level", "3");
    if (type == RD_KAFKA_PRODUCER)
        set(conf, "partitioner", "murmur2");
    else
        set(conf, "fetch.queue.backoff.ms", "1");
    for (; properties->name != NULL; properties++)
        set(conf, properties->name, properties->value);

    char why[256];
    rd_kafka_t *client = rd_kafka_new(type, conf, why, sizeof why);
    REQUIRE(client != NULL, "%s", why);
    return client;
}

rd_kafka_t *open_client(rd_kafka_type_t type, const struct dataset *dataset,
                        const struct property *properties)
{
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    set(conf, "bootstrap.servers", dataset->bootstrap);
    return open_with(conf, type, dataset, properties);
}

static void on_delivery(rd_kafka_t *producer, const rd_kafka_message_t *message, void *opaque)
{
    (void)producer;
    (void)opaque;
    REQUIRE(!message->err, "cannot deliver: %s", rd_kafka_err2str(message->err));
}

rd_kafka_t *open_contender(rd_kafka_type_t type, const struct dataset *dataset,
                           const struct property *properties)
{
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    set(conf, "bootstrap.servers", dataset->route_bootstrap);
    rd_kafka_conf_set_dr_msg_cb(conf, on_delivery);
    if (dataset->route_authority != NULL) {
        set(conf, "security.protocol", "ssl");
        set(conf, "ssl.ca.location", dataset->route_authority);
    }
    return open_with(conf, type, dataset, properties);
}

rd_kafka_topic_t *open_topic(rd_kafka_t *client, const char *name)
{
    rd_kafka_topic_t *topic = rd_kafka_topic_new(client, name, NULL);
    const struct rd_kafka_metadata *metadata = NULL;
    REQUIRE(rd_kafka_metadata(client, 0, topic, &metadata, 30000) == RD_KAFKA_RESP_ERR_NO_ERROR,
            "cannot find %s", name);
    rd_kafka_metadata_destroy(metadata);
    return topic;
}

void start_fetching(rd_kafka_t *consumer, const struct dataset *dataset, const char *topic,
                    rd_kafka_queue_t *queue)
{
    rd_kafka_topic_t *handle = open_topic(consumer, topic);
    for (int32_t partition = 0; partition < dataset->output_partitions; partition++)
        REQUIRE(rd_kafka_consume_start_queue(handle, partition, 0, queue) == 0,
                "cannot fetch %s: %s", topic, rd_kafka_err2str(rd_kafka_last_error()));
}

void send_record(rd_kafka_t *producer, rd_kafka_topic_t *topic, struct aw_bytes key,
                 struct aw_bytes value, int64_t timestamp)
{
    send_with_headers(producer, topic, key, value, timestamp, NULL);
}

void send_with_headers(rd_kafka_t *producer, rd_kafka_topic_t *topic, struct aw_bytes key,
                       struct aw_bytes value, int64_t timestamp, rd_kafka_headers_t *headers)
{
    rd_kafka_resp_err_t code;
    while ((code = rd_kafka_producev(
                producer, RD_KAFKA_V_RKT(topic), RD_KAFKA_V_MSGFLAGS(RD_KAFKA_MSG_F_COPY),
                RD_KAFKA_V_KEY(key.data, key.size),
                RD_KAFKA_V_VALUE((void *)value.data, value.size), RD_KAFKA_V_TIMESTAMP(timestamp),
                RD_KAFKA_V_HEADERS(headers), RD_KAFKA_V_END)) == RD_KAFKA_RESP_ERR__QUEUE_FULL)
        rd_kafka_flush(producer, 1);
    REQUIRE(code == RD_KAFKA_RESP_ERR_NO_ERROR, "cannot produce: %s", rd_kafka_err2str(code));
}

rd_kafka_t *open_loader(const struct dataset *dataset)
{
    const struct property properties[] = {{"enable.idempotence", "true"},
                                          {"enable.gapless.guarantee", "true"},
                                          {"linger.ms", "20"},
                                          {NULL, NULL}};
    return open_client(RD_KAFKA_PRODUCER, dataset, properties);
}

void finish_loading(rd_kafka_t *producer)
{
    REQUIRE(rd_kafka_flush(producer, 60000) == RD_KAFKA_RESP_ERR_NO_ERROR &&
                rd_kafka_fatal_error(producer, NULL, 0) == RD_KAFKA_RESP_ERR_NO_ERROR,
            "the broker did not take every record");
}

rd_kafka_queue_t *fetch_output(const struct dataset *dataset)
{
    const struct property properties[] = {{"isolation.level", "read_committed"},
                                          {"enable.partition.eof", "true"},
                                          {"fetch.wait.max.ms", "10"},
                                          {NULL, NULL}};
    rd_kafka_t *consumer = open_client(RD_KAFKA_CONSUMER, dataset, properties);
    rd_kafka_queue_t *queue = rd_kafka_queue_new(consumer);
    start_fetching(consumer, dataset, dataset->output.name, queue);
    return queue;
}
