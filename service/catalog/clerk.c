#include "service/catalog/clerk.h"

#include <stdio.h>
#include <stdlib.h>

#include "lib/base/memory.h"
#include "lib/reconcile/explain.h"
#include "service/base/clock.h"
#include "service/base/text.h"

enum {
    FIRST_BACKOFF_MS = 200,
    LONGEST_BACKOFF_MS = 2000,
    REVIEW_AFTER_MS = 2000,
};

struct clerk {
    pthread_t thread;
    struct desk *desk;
    struct roster roster;
    bool surveyed;
    uint64_t generation;   /* of the last plan; 0 before the first */
    size_t published_size; /* of the roster, then */
    uint32_t value_id;
    int64_t review_ms; /* when to see whether a racing replica undid a change; or INT64_MAX */
    struct aw_table warned;
    struct log_throttle outage;
};

static void warn_once(struct clerk *clerk, const char *message)
{
    if (message == NULL || aw_table_get(&clerk->warned, aw_bytes_of_text(message)) != NULL)
        return;
    aw_table_put(&clerk->warned, &clerk->roster.arena, aw_bytes_of_text(message), clerk);
    log_write(LOG_LEVEL_WARNING, "%s", message);
}

/* Logs the warnings, and returns the explanation's text, which lives as long as the draft. */
static const char *explain(struct clerk *clerk, struct draft *draft, enum catalog_part part)
{
    json_t *explanation = aw_reconciled_explain(&draft->parts[part].reconciled);
    const json_t *warnings = json_object_get(explanation, "warnings");
    for (size_t i = 0; i < json_array_size(warnings); i++) {
        warn_once(clerk,
                  json_string_value(json_object_get(json_array_get(warnings, i), "message")));
    }
    return text_of_json(&draft->arena, explanation);
}

/* Finds what is wrong with the schemas while the engine is still looking at Kafka. */
static bool survey(struct clerk *clerk, struct aw_error *err)
{
    struct draft *draft = draft_create(clerk->roster.job, clerk->roster.registry, err);
    if (draft == NULL)
        return false;
    warn_once(clerk, draft->warning);
    draft_destroy(draft);
    clerk->surveyed = true;
    return true;
}

static bool make_plan(struct clerk *clerk, bool check_layout, struct aw_error *err)
{
    struct publication fresh;
    if (!publish(&clerk->roster, check_layout, &fresh, err))
        return false;
    fresh.plan.generation = ++clerk->generation;
    fresh.plan.explanation = explain(clerk, fresh.draft, CATALOG_VALUE);
    if (fresh.plan.key_schema != NULL)
        explain(clerk, fresh.draft, CATALOG_KEY);
    if (fresh.plan.value_id != clerk->value_id) {
        log_write(LOG_LEVEL_INFO, "%s schema id %u of subject %s",
                  fresh.registered ? "registered" : "writing with", fresh.plan.value_id,
                  clerk->roster.job->output.subject);
    }
    clerk->value_id = fresh.plan.value_id;
    clerk->published_size = clerk->roster.size;
    /* Other replicas find every listed version by themselves, but not a namesake. */
    clerk->review_ms = fresh.registered && clerk->roster.namesake_count > 0
                           ? clock_monotonic_ms() + REVIEW_AFTER_MS
                           : INT64_MAX;

    struct desk *desk = clerk->desk;
    pthread_mutex_lock(&desk->lock);
    struct draft *untaken = desk->publication.draft;
    desk->publication = fresh;
    desk->news = true;
    pthread_mutex_unlock(&desk->lock);
    draft_destroy(untaken);
    return true;
}

static bool examine(struct clerk *clerk, const struct question *question, struct finding *finding,
                    struct aw_error *err)
{
    struct roster *roster = &clerk->roster;
    struct roster_topic *topic = &roster->topics[question->part][question->input];
    finding->kind = FINDING_UNKNOWN;
    if (question->listing)
        return roster_read(roster, topic, err);

    enum registry_status status = registry_find(roster->registry, topic->subjects[0].name,
                                                &question->ref, &finding->schema, err);
    /* A schema whose reference is missing is not wholly known yet. */
    if (status != REGISTRY_OK)
        return status == REGISTRY_ABSENT || status == REGISTRY_INVALID;
    if (roster_admit(roster, topic, finding->schema, err)) {
        finding->kind = FINDING_ADMITTED;
        return true;
    }
    finding->kind = FINDING_FOREIGN;
    (void)snprintf(finding->reason, sizeof finding->reason, "%.*s", INQUIRY_REASON_SIZE - 1,
                   err->message);
    return err->kind == AW_ERROR_FOREIGN_SCHEMA;
}

/* The plan goes out before the finding that relies on it. */
static bool look_up(struct clerk *clerk, struct inquiry *inquiry, struct aw_error *err)
{
    struct finding finding = {.begun_ms = clock_monotonic_ms()};
    if (!examine(clerk, &inquiry->question, &finding, err))
        return false;
    bool relies = finding.kind == FINDING_ADMITTED || inquiry->question.listing;
    if (relies && clerk->roster.size != clerk->published_size && !make_plan(clerk, false, err))
        return false;
    pthread_mutex_lock(&clerk->desk->lock);
    inquiries_answer(&clerk->desk->inquiries, inquiry, &finding);
    pthread_mutex_unlock(&clerk->desk->lock);
    return true;
}

static void wait_until(struct desk *desk, int64_t time_ms)
{
    struct timespec time = {.tv_sec = time_ms / 1000, .tv_nsec = time_ms % 1000 * 1000000};
    if (time_ms == INT64_MAX)
        pthread_cond_wait(&desk->work, &desk->lock);
    else
        pthread_cond_clockwait(&desk->work, &desk->lock, CLOCK_MONOTONIC, &time);
}

/* When the next task is due. Under the lock. */
static int64_t next_due_ms(const struct clerk *clerk, const struct inquiry *inquiry)
{
    if (!clerk->surveyed)
        return 0;
    if (clerk->generation == 0)
        return clerk->desk->may_publish ? 0 : INT64_MAX;
    return inquiry != NULL && inquiry->due_ms < clerk->review_ms ? inquiry->due_ms
                                                                 : clerk->review_ms;
}

/* Called under the lock, which it gives up meanwhile. */
static bool do_task(struct clerk *clerk, struct inquiry *inquiry, struct aw_error *err)
{
    bool check_layout = clerk->generation == 0 && clerk->desk->first_start;
    bool looks_up = clerk->generation > 0 && inquiry != NULL && inquiry->due_ms < clerk->review_ms;
    pthread_mutex_unlock(&clerk->desk->lock);
    bool done = !clerk->surveyed ? survey(clerk, err)
                : looks_up       ? look_up(clerk, inquiry, err)
                                 : make_plan(clerk, check_layout, err);
    pthread_mutex_lock(&clerk->desk->lock);
    return done;
}

/* Credentials that worked at launch and are refused later may be in the midst of a rotation. */
static bool may_pass(const struct clerk *clerk, const struct aw_error *err)
{
    return err->kind == AW_ERROR_TRANSIENT ||
           (err->kind == AW_ERROR_RUNTIME && clerk->generation > 0);
}

static void report(struct clerk *clerk, bool done, const struct aw_error *err)
{
    struct desk *desk = clerk->desk;
    if (done && desk->trouble.kind != AW_ERROR_NONE) {
        log_write(LOG_LEVEL_INFO, "the schema registry answers again");
        desk->trouble.kind = AW_ERROR_NONE;
    } else if (!done && may_pass(clerk, err)) {
        log_throttled(&clerk->outage, LOG_LEVEL_WARNING, "waiting for the %s", err->message);
        desk->trouble = *err;
    } else if (!done) {
        desk->failure = *err;
    }
    if (!done || !desk->registry_up)
        desk->news = true;
    desk->registry_up = done;
}

static void *serve(void *context)
{
    struct clerk *clerk = context;
    struct desk *desk = clerk->desk;
    int64_t backoff_ms = FIRST_BACKOFF_MS;
    int64_t resume_ms = 0;
    pthread_mutex_lock(&desk->lock);
    while (!desk->stopping && desk->failure.kind == AW_ERROR_NONE) {
        struct inquiry *inquiry = inquiries_next(&desk->inquiries);
        int64_t due_ms = next_due_ms(clerk, inquiry);
        due_ms = due_ms > resume_ms ? due_ms : resume_ms;
        if (due_ms > clock_monotonic_ms()) {
            wait_until(desk, due_ms);
            continue;
        }
        struct aw_error err;
        bool done = do_task(clerk, inquiry, &err);
        if (!desk->stopping)
            report(clerk, done, &err);
        resume_ms = done ? 0 : clock_monotonic_ms() + backoff_ms;
        backoff_ms = done ? FIRST_BACKOFF_MS : 2 * backoff_ms;
        backoff_ms = backoff_ms < LONGEST_BACKOFF_MS ? backoff_ms : LONGEST_BACKOFF_MS;
    }
    pthread_mutex_unlock(&desk->lock);
    return NULL;
}

struct clerk *clerk_start(const struct job *job, struct registry *registry, struct desk *desk)
{
    struct clerk *clerk = aw_allocate(1, sizeof *clerk);
    clerk->desk = desk;
    clerk->review_ms = INT64_MAX;
    roster_init(&clerk->roster, job, registry);
    pthread_mutex_init(&desk->lock, NULL);
    pthread_cond_init(&desk->work, NULL);
    int code = pthread_create(&clerk->thread, NULL, serve, clerk);
    if (code != 0) {
        log_write(LOG_LEVEL_ERROR, "cannot start a thread: %s", strerror(code));
        abort();
    }
    return clerk;
}

void clerk_stop(struct clerk *clerk)
{
    struct desk *desk = clerk->desk;
    pthread_mutex_lock(&desk->lock);
    desk->stopping = true;
    pthread_cond_signal(&desk->work);
    pthread_mutex_unlock(&desk->lock);
    registry_interrupt(clerk->roster.registry);
    pthread_join(clerk->thread, NULL);
    registry_resume(clerk->roster.registry);

    draft_destroy(desk->publication.draft);
    pthread_cond_destroy(&desk->work);
    pthread_mutex_destroy(&desk->lock);
    roster_free(&clerk->roster);
    free(clerk);
}
