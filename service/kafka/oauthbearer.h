/* Keeps one client supplied with OAuth tokens, from a thread of its own. librdkafka's refresh
 * callback would not do: it runs late, and not at all when a broker refuses the token. */
#pragma once

#include <librdkafka/rdkafka.h>

#include "service/job/job.h"

struct oauthbearer;

/* Fails for good if the job's first token cannot be had in a few attempts. Later clients start
 * whether or not the token server is up. */
AW_MUST_USE struct oauthbearer *
oauthbearer_start(rd_kafka_t *handle, const struct job_oauthbearer *settings, struct aw_error *err);

/* Call it before the handle is destroyed. Takes NULL. */
void oauthbearer_stop(struct oauthbearer *bearer);

/* Has the token replaced. True if the refusal may be due to an outage of the token server, and so
 * says nothing of the job's settings. */
bool oauthbearer_note_refusal(struct oauthbearer *bearer);
