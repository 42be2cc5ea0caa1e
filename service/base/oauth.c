#include "service/base/oauth.h"

#include <curl/curl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "lib/base/memory.h"
#include "service/base/clock.h"
#include "service/base/log.h"

enum {
    FIRST_PAUSE_MS = 100,
    LONGEST_PAUSE_MS = 5000,
    INTERRUPT_CHECK_MS = 20,
};

struct oauth {
    struct oauth_grant grant;
    const struct oauth_grant *names;
    pthread_mutex_t lock; /* of the rest; not held during a request */
    bool is_requesting;
    char *token;
    char *previous; /* still masked, as an answer to it may be under way */
    int64_t expires_ms;
    int64_t next_request_ms;
    int64_t pause_ms;        /* after the last request; 0 unless it failed */
    struct aw_error failure; /* of the last request */
    struct log_throttle failure_log;
};

struct oauth *oauth_create(const struct oauth_grant *grant, const struct oauth_grant *names)
{
    struct oauth *oauth = aw_allocate(1, sizeof *oauth);
    oauth->grant = *grant;
    oauth->names = names;
    pthread_mutex_init(&oauth->lock, NULL);
    curl_global_init(CURL_GLOBAL_DEFAULT);
    return oauth;
}

void oauth_destroy(struct oauth *oauth)
{
    if (oauth == NULL)
        return;
    curl_global_cleanup();
    pthread_mutex_destroy(&oauth->lock);
    free(oauth->previous);
    free(oauth->token);
    free(oauth);
}

static void keep_token(struct oauth *oauth, const struct oauth_reply *reply, int64_t asked_ms)
{
    log_replace_secret(oauth->previous, reply->token);
    free(oauth->previous);
    oauth->previous = oauth->token;
    oauth->token = reply->token;
    /* From its arrival, lest an answer that is slower than the token's life be of no use. */
    oauth->expires_ms = clock_monotonic_ms() + reply->life_ms;
    oauth->next_request_ms = asked_ms + reply->life_ms / 2;
    log_write(oauth->pause_ms > 0 ? LOG_LEVEL_INFO : LOG_LEVEL_DEBUG,
              "got an OAuth token for %jd s from %s", (intmax_t)reply->life_ms / 1000,
              oauth->grant.token_url);
    oauth->pause_ms = 0;
}

static void keep_failure(struct oauth *oauth, const struct aw_error *failure,
                         int64_t retry_after_ms)
{
    oauth->failure = *failure;
    oauth->pause_ms = oauth->pause_ms > 0 ? 2 * oauth->pause_ms : FIRST_PAUSE_MS;
    if (oauth->pause_ms > LONGEST_PAUSE_MS)
        oauth->pause_ms = LONGEST_PAUSE_MS;
    oauth->next_request_ms = clock_monotonic_ms() +
                             (retry_after_ms > oauth->pause_ms ? retry_after_ms : oauth->pause_ms);
    /* The caller reports a failure to get the first token. */
    if (oauth->token != NULL)
        log_throttled(&oauth->failure_log, LOG_LEVEL_WARNING, "will try again: %s",
                      failure->message);
}

static void renew(struct oauth *oauth, const atomic_bool *interrupted)
{
    oauth->is_requesting = true;
    pthread_mutex_unlock(&oauth->lock);
    int64_t asked_ms = clock_monotonic_ms();
    struct oauth_reply reply;
    struct aw_error failure;
    bool granted = oauth_request(&oauth->grant, oauth->names, interrupted, &reply, &failure);
    pthread_mutex_lock(&oauth->lock);
    oauth->is_requesting = false;
    if (granted)
        keep_token(oauth, &reply, asked_ms);
    else if (!atomic_load(interrupted))
        keep_failure(oauth, &failure, reply.retry_after_ms);
}

bool oauth_get(struct oauth *oauth, const atomic_bool *interrupted, struct oauth_token *token,
               struct aw_error *err)
{
    pthread_mutex_lock(&oauth->lock);
    int64_t now_ms = clock_monotonic_ms();
    while (oauth->is_requesting && now_ms >= oauth->expires_ms && !atomic_load(interrupted)) {
        pthread_mutex_unlock(&oauth->lock);
        clock_sleep_ms(INTERRUPT_CHECK_MS);
        pthread_mutex_lock(&oauth->lock);
        now_ms = clock_monotonic_ms();
    }
    if (!oauth->is_requesting && now_ms >= oauth->next_request_ms) {
        renew(oauth, interrupted);
        now_ms = clock_monotonic_ms();
    }
    bool is_valid = now_ms < oauth->expires_ms;
    if (is_valid)
        *token = (struct oauth_token){aw_copy_text(oauth->token), oauth->expires_ms - now_ms};
    else if (oauth->pause_ms > 0)
        *err = oauth->failure;
    else
        aw_error_set(err, AW_ERROR_TRANSIENT, "interrupted");
    pthread_mutex_unlock(&oauth->lock);
    return is_valid;
}

void oauth_discard(struct oauth *oauth, const char *text)
{
    pthread_mutex_lock(&oauth->lock);
    if (strcmp(oauth->token, text) == 0) {
        oauth->expires_ms = 0;
        if (oauth->pause_ms == 0)
            oauth->next_request_ms = 0;
    }
    pthread_mutex_unlock(&oauth->lock);
}

bool oauth_has_worked(struct oauth *oauth)
{
    pthread_mutex_lock(&oauth->lock);
    bool has_worked = oauth->token != NULL;
    pthread_mutex_unlock(&oauth->lock);
    return has_worked;
}
