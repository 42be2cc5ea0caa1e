#include "service/kafka/oauthbearer.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <time.h>

#include "lib/base/memory.h"
#include "service/base/clock.h"

enum {
    CHECK_INTERVAL_MS = 250,
    LAUNCH_ATTEMPTS = 4,
    LAUNCH_PAUSE_MS = 500,
    LAUNCH_PATIENCE_MS = 10000, /* after which no attempt begins */
    REPLACE_INTERVAL_MS = 5000, /* of tokens that a broker keeps refusing */
};

struct oauthbearer {
    rd_kafka_t *handle;
    const struct job_oauthbearer *settings;
    pthread_t thread;
    sem_t stop_signal;
    atomic_bool stopping;
    atomic_bool is_refused;
    atomic_bool has_lacked_token;
    /* The thread's own. */
    char *token; /* that librdkafka has */
    int64_t next_replacement_ms;
};

static bool await_first_token(struct oauth *oauth, struct aw_error *err)
{
    static const atomic_bool never = false;
    int64_t deadline_ms = clock_monotonic_ms() + LAUNCH_PATIENCE_MS;
    struct oauth_token token;
    for (int attempt = 1; !oauth_get(oauth, &never, &token, err); attempt++) {
        if (err->kind != AW_ERROR_TRANSIENT || attempt == LAUNCH_ATTEMPTS ||
            clock_monotonic_ms() >= deadline_ms) {
            err->kind = AW_ERROR_RUNTIME;
            aw_error_prefix(err, "cannot authenticate to Kafka");
            return false;
        }
        clock_sleep_ms(LAUNCH_PAUSE_MS);
    }
    free(token.text);
    return true;
}

static void hand_over(const struct oauthbearer *bearer, const struct oauth_token *token)
{
    /* Only librdkafka's messages use this name; the broker reads the principal from the token. */
    static const char principal[] = "the token's";
    char why[512];
    if (rd_kafka_oauthbearer_set_token(
            bearer->handle, token->text, clock_wall_ms() + token->life_left_ms + CHECK_INTERVAL_MS,
            principal, bearer->settings->extensions, bearer->settings->extension_size, why,
            sizeof why) != RD_KAFKA_RESP_ERR_NO_ERROR)
        log_write(LOG_LEVEL_WARNING, "librdkafka does not take the OAuth token: %s", why);
}

static void supply(struct oauthbearer *bearer)
{
    struct oauth *oauth = bearer->settings->tokens;
    int64_t now_ms = clock_monotonic_ms();
    if (atomic_exchange(&bearer->is_refused, false) && bearer->token != NULL &&
        now_ms >= bearer->next_replacement_ms) {
        oauth_discard(oauth, bearer->token);
        bearer->next_replacement_ms = now_ms + REPLACE_INTERVAL_MS;
    }
    struct oauth_token token;
    struct aw_error logged;
    if (!oauth_get(oauth, &bearer->stopping, &token, &logged)) {
        bearer->has_lacked_token = true;
        return;
    }
    if (bearer->token == NULL || strcmp(bearer->token, token.text) != 0)
        hand_over(bearer, &token);
    free(bearer->token);
    bearer->token = token.text;
}

static void *keep_supplied(void *argument)
{
    struct oauthbearer *bearer = argument;
    while (!bearer->stopping) {
        supply(bearer);
        int64_t until_ms = clock_wall_ms() + CHECK_INTERVAL_MS;
        struct timespec until = {until_ms / 1000, until_ms % 1000 * 1000 * 1000};
        (void)sem_timedwait(&bearer->stop_signal, &until);
    }
    return NULL;
}

struct oauthbearer *oauthbearer_start(rd_kafka_t *handle, const struct job_oauthbearer *settings,
                                      struct aw_error *err)
{
    if (!oauth_has_worked(settings->tokens) && !await_first_token(settings->tokens, err))
        return NULL;
    struct oauthbearer *bearer = aw_allocate(1, sizeof *bearer);
    bearer->handle = handle;
    bearer->settings = settings;
    /* They fail only for want of memory, which ends the process everywhere. */
    if (sem_init(&bearer->stop_signal, 0, 0) != 0 ||
        pthread_create(&bearer->thread, NULL, keep_supplied, bearer) != 0)
        abort();
    return bearer;
}

void oauthbearer_stop(struct oauthbearer *bearer)
{
    if (bearer == NULL)
        return;
    bearer->stopping = true;
    (void)sem_post(&bearer->stop_signal);
    (void)pthread_join(bearer->thread, NULL);
    (void)sem_destroy(&bearer->stop_signal);
    free(bearer->token);
    free(bearer);
}

bool oauthbearer_note_refusal(struct oauthbearer *bearer)
{
    bearer->is_refused = true;
    return bearer->has_lacked_token;
}
