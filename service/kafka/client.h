/* One librdkafka client, set up from the job, with its log and errors routed to ours. */
#pragma once

#include <librdkafka/rdkafka.h>

#include "service/job/job.h"
#include "service/kafka/requests.h"

#define CLIENT_ACL_ADVICE "grant the job's Kafka user the rights that docs/deployment.md lists"

enum {
    CLIENT_PATIENCE_MS = 2000, /* for one call that blocks */
    /* A connection that leaves a request unanswered this long is replaced. */
    CLIENT_SOCKET_TIMEOUT_MS = 10000,
    CLIENT_NUMBER_SIZE = 24,
};

struct client_property {
    const char *name;
    const char *value;
};

/* A number as a property's value, which lasts to the end of the block. */
#define CLIENT_VALUE(number) client_spell(number, (char[CLIENT_NUMBER_SIZE]){0})
const char *client_spell(int64_t number, char text[CLIENT_NUMBER_SIZE]);

/* Lists end with a NULL name. The job's `kafka` settings override `defaults` but not `fixed`. */
struct client_recipe {
    rd_kafka_type_t type;
    const struct client_property *defaults;
    const struct client_property *fixed;
    void (*adjust)(rd_kafka_conf_t *conf); /* sets callbacks; or NULL */
};

/* Callbacks get this as their opaque, so it must not move. */
struct client {
    rd_kafka_t *handle;
    struct requests *requests;
    struct oauthbearer *bearer; /* NULL unless we fetch its tokens */
    int32_t known_broker;       /* the id of one that was up at the last count of partitions */
    /* Set, while the client is polled, when a broker refuses our credentials or we its certificate.
     */
    struct aw_error refusal;
};

AW_MUST_USE bool client_open(struct client *client, const struct job *job,
                             const struct client_recipe *recipe, struct aw_error *err);

/* Returns within our patience, even if librdkafka never finishes. Does nothing for a client that is
 * not open. */
void client_close(struct client *client);

/* Fails as transient from when a fetch times out until that broker answers one. */
AW_MUST_USE bool client_check_fetches(const struct client *client, struct aw_error *err);

/* A numeric property in effect. */
int64_t client_number(const struct client *client, const char *name);

/* What the job sets a property to, under any of its names. */
const char *client_job_property(const struct job *job, const char *name, const char *otherwise);

bool client_is_denied(rd_kafka_resp_err_t code);

/* Fails with "cannot DOING: why": for good if it is not authorized, else as transient. */
bool client_fail(rd_kafka_resp_err_t code, const char *doing, struct aw_error *err);
