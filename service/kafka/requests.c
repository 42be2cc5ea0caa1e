#include "service/kafka/requests.h"

#include "service/base/clock.h"

enum api_key {
    API_PRODUCE = 0,
    API_FETCH = 1,
    API_INIT_PRODUCER_ID = 22,
    API_ADD_PARTITIONS_TO_TXN = 24,
    API_ADD_OFFSETS_TO_TXN = 25,
    API_END_TXN = 26,
    API_TXN_OFFSET_COMMIT = 28,
};

static void note_fetch(struct requests *requests, int32_t broker, size_t size,
                       rd_kafka_resp_err_t code)
{
    requests->fetched_bytes += (int64_t)size;
    requests->full_fetches += (int64_t)size >= requests->full_fetch_bytes;
    if (code == RD_KAFKA_RESP_ERR__TIMED_OUT) {
        requests->silent_broker = broker;
        requests->fetch_timed_out_ms = clock_monotonic_ms();
    } else if (code == RD_KAFKA_RESP_ERR_NO_ERROR && broker == requests->silent_broker) {
        requests->fetch_timed_out_ms = 0;
    }
}

static void note_round_trip(struct requests *requests, int64_t round_trip_us)
{
    requests->round_trips_us[requests->answers++ % REQUESTS_TIMED] = round_trip_us;
    if (requests->least_round_trip_us == 0 || round_trip_us < requests->least_round_trip_us)
        requests->least_round_trip_us = round_trip_us;
}

/* Every request ends here before it is repeated. `code` is of the transport: a broker's refusal is
 * an answer, and comes as no error. */
static rd_kafka_resp_err_t on_response(rd_kafka_t *handle, int socket, const char *broker_name,
                                       int32_t broker, int16_t api_key, int16_t api_version,
                                       int32_t correlation_id, size_t size, int64_t round_trip_us,
                                       rd_kafka_resp_err_t code, void *opaque)
{
    (void)handle, (void)socket, (void)broker_name, (void)api_version, (void)correlation_id;
    struct requests *requests = opaque;
    bool lost = code != RD_KAFKA_RESP_ERR_NO_ERROR;
    if (!lost)
        note_round_trip(requests, round_trip_us);
    /* One that failed may never have been sent. */
    if (api_key == API_PRODUCE && --requests->produces_in_flight < 0)
        requests->produces_in_flight++;
    switch (api_key) {
    case API_FETCH:
        note_fetch(requests, broker, size, code);
        break;
    case API_INIT_PRODUCER_ID:
        if (lost)
            requests->lost_init_producer_id = true;
        break;
    case API_PRODUCE:
    case API_ADD_PARTITIONS_TO_TXN:
    case API_ADD_OFFSETS_TO_TXN:
    case API_END_TXN:
    case API_TXN_OFFSET_COMMIT:
        if (lost)
            requests->lost_transactional = true;
        break;
    default:
        break;
    }
    return RD_KAFKA_RESP_ERR_NO_ERROR;
}

static rd_kafka_resp_err_t on_request(rd_kafka_t *handle, int socket, const char *broker_name,
                                      int32_t broker, int16_t api_key, int16_t api_version,
                                      int32_t correlation_id, size_t size, void *opaque)
{
    (void)handle, (void)socket, (void)broker_name, (void)broker, (void)api_version;
    (void)correlation_id, (void)size;
    struct requests *requests = opaque;
    requests->sent++;
    requests->produces_in_flight += api_key == API_PRODUCE;
    return RD_KAFKA_RESP_ERR_NO_ERROR;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): librdkafka's signature */
static rd_kafka_resp_err_t on_new(rd_kafka_t *handle, const rd_kafka_conf_t *conf, void *opaque,
                                  char *why, size_t why_size)
{
    (void)conf, (void)why, (void)why_size;
    (void)rd_kafka_interceptor_add_on_request_sent(handle, "avroweld", on_request, opaque);
    return rd_kafka_interceptor_add_on_response_received(handle, "avroweld", on_response, opaque);
}

void requests_watch(struct requests *requests, rd_kafka_conf_t *conf)
{
    (void)rd_kafka_conf_interceptor_add_on_new(conf, "avroweld", on_new, requests);
}

int64_t requests_round_trip_us(const struct requests *requests)
{
    int64_t least = 0;
    for (size_t i = 0; i < REQUESTS_TIMED; i++) {
        int64_t each = requests->round_trips_us[i];
        if (each > 0 && (least == 0 || each < least))
            least = each;
    }
    return least;
}
