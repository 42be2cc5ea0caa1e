#include "service/catalog/loader.h"

#include <stdio.h>
#include <stdlib.h>

#include "lib/base/memory.h"
#include "service/base/clock.h"
#include "service/base/text.h"
#include "service/catalog/written_keys.h"

enum {
    FIRST_BACKOFF_MS = 200,
    LONGEST_BACKOFF_MS = 2000,
    REVIEW_AFTER_MS = 2000,
    POLL_SUBJECTS_MS = 2000,
    CHECK_OUTPUT_MS = 15000,
    FRESH_FOR_MS = 30000, /* the versions that were read at launch, for the first plan */
};

/* A version of an output subject that the plan relies on. */
struct output_version {
    const char *subject; /* NULL for a part that is not written */
    int version;
    uint32_t id;
};

/* Each time is when a task is next due, or INT64_MAX. */
struct loader {
    pthread_t thread;
    struct mailbox *mailbox;
    struct versions versions;
    bool loaded;
    int64_t loaded_ms;
    bool first_start;
    uint64_t generation; /* of the last plan; 0 before the first */
    size_t planned_size; /* of `versions`, then */
    uint32_t value_id;
    struct output_version outputs[CATALOG_PART_COUNT];
    int64_t poll_ms;          /* the subjects of new topics */
    int64_t review_ms;        /* whether a racing replica undid a change */
    int64_t check_ms;         /* whether the output's subjects are still there */
    struct question question; /* of the next look-up */
    struct aw_table warned;
    struct log_throttle outage;
    struct log_throttle failed_id;
};

static bool is_news(struct loader *loader, const char *text)
{
    return aw_set_add(&loader->warned, &loader->versions.arena, aw_bytes_of_text(text));
}

static void warn_once(struct loader *loader, const char *message)
{
    if (message != NULL && is_news(loader, message))
        log_write(LOG_LEVEL_WARNING, "%s", message);
}

/* Logs the warnings, and returns the explanation's text, which lives as long as the draft. */
static const char *explain(struct loader *loader, struct draft *draft, enum catalog_part part)
{
    json_t *explanation = draft_explain(draft, part);
    const json_t *warnings = json_object_get(explanation, "warnings");
    for (size_t i = 0; i < json_array_size(warnings); i++) {
        const json_t *warning = json_array_get(warnings, i);
        const char *kind = json_string_value(json_object_get(warning, "kind"));
        const char *path = json_string_value(json_object_get(warning, "path"));
        /* The advice on a conflict changes once its string is published. */
        bool is_conflict = strcmp(kind, "widen") == 0 || strcmp(kind, "string") == 0;
        if (!is_conflict ||
            is_news(loader, aw_arena_printf(&draft->arena, "%d %s", (int)part, path)))
            warn_once(loader, json_string_value(json_object_get(warning, "message")));
    }
    return text_of_json(&draft->arena, explanation);
}

static void warn_of(struct loader *loader,
                    void (*add)(struct warnings *, const struct versions *, struct aw_arena *))
{
    struct aw_arena scratch = {0};
    struct warnings warnings = {0};
    add(&warnings, &loader->versions, &scratch);
    for (size_t i = 0; i < warnings.count; i++)
        warn_once(loader, warnings.items[i].message);
    aw_arena_free(&scratch);
}

/* Finds what is wrong with the schemas while the runtime is still looking at Kafka. */
static bool load(struct loader *loader, struct aw_error *err)
{
    if (!versions_read_all(&loader->versions, err))
        return false;
    loader->loaded_ms = clock_monotonic_ms();
    if (versions_suffice(&loader->versions, err)) {
        struct draft *draft = draft_from_versions(&loader->versions, err);
        if (draft == NULL)
            return false;
        draft_destroy(draft);
    }
    warn_of(loader, warnings_add_keys);
    loader->loaded = true;
    return true;
}

static void note_outputs(struct loader *loader, const struct draft *draft)
{
    for (size_t i = 0; i < CATALOG_PART_COUNT; i++) {
        const struct draft_part *part = &draft->parts[i];
        struct output_version *output = &loader->outputs[i];
        if (output->subject == NULL && part->reconciled.output != NULL)
            output->subject = aw_arena_copy_text(&loader->versions.arena, part->subject);
        output->version = part->published_version;
        output->id = part->published_id;
    }
    loader->check_ms = clock_monotonic_ms() + CHECK_OUTPUT_MS;
}

static bool make_plan(struct loader *loader, struct aw_error *err)
{
    bool is_first = loader->generation == 0;
    struct publish_options options = {
        .check_layout = is_first && loader->first_start,
        .is_fresh = is_first && clock_monotonic_ms() - loader->loaded_ms < FRESH_FOR_MS,
    };
    struct publication fresh;
    if (!publish(&loader->versions, options, &fresh, err)) {
        /* The job file was right at launch, so it is the schemas that have changed. */
        if (!is_first && err->kind == AW_ERROR_USAGE) {
            aw_error_prefix(err, "a schema has changed");
            err->kind = AW_ERROR_SCHEMA;
        }
        return false;
    }
    warn_of(loader, warnings_add_subjects);
    for (size_t i = 0; i < fresh.draft->warnings.count; i++)
        warn_once(loader, fresh.draft->warnings.items[i].message);
    warn_of(loader, written_keys_register_passed);
    note_outputs(loader, fresh.draft);
    fresh.plan.generation = ++loader->generation;
    fresh.plan.explanation = explain(loader, fresh.draft, CATALOG_VALUE);
    if (fresh.plan.key_schema != NULL)
        explain(loader, fresh.draft, CATALOG_KEY);
    if (fresh.plan.value_id != loader->value_id) {
        log_write(LOG_LEVEL_INFO, "%s schema id %u of subject %s",
                  fresh.registered ? "registered" : "writing with", fresh.plan.value_id,
                  loader->versions.job->output.subject);
    }
    loader->value_id = fresh.plan.value_id;
    loader->planned_size = loader->versions.size;
    /* Other replicas find every listed version by themselves, but not a namesake. */
    loader->review_ms = fresh.registered && loader->versions.namesake_count > 0
                            ? clock_monotonic_ms() + REVIEW_AFTER_MS
                            : INT64_MAX;

    struct mailbox *mailbox = loader->mailbox;
    pthread_mutex_lock(&mailbox->lock);
    struct draft *untaken = mailbox->publication.draft;
    mailbox->publication = fresh;
    mailbox->news = true;
    pthread_mutex_unlock(&mailbox->lock);
    draft_destroy(untaken);
    return true;
}

static bool plan_if_grown(struct loader *loader, struct aw_error *err)
{
    return loader->versions.size == loader->planned_size || make_plan(loader, err);
}

/* Makes the first plan, and takes in a pattern's topics as their subjects appear. */
static bool poll_subjects(struct loader *loader, struct aw_error *err)
{
    struct versions *versions = &loader->versions;
    loader->poll_ms = clock_monotonic_ms();
    if (!versions_read_awaited(versions, err))
        return false;
    warn_of(loader, warnings_add_subjects);
    if (versions_suffice(versions, err) && !plan_if_grown(loader, err))
        return false;
    loader->poll_ms = INT64_MAX;
    for (size_t i = 0; i < versions->input_count; i++) {
        if (versions_is_awaited(versions->inputs[i]))
            loader->poll_ms = clock_monotonic_ms() + POLL_SUBJECTS_MS;
    }
    return true;
}

static bool review(struct loader *loader, struct aw_error *err)
{
    loader->review_ms = clock_monotonic_ms();
    return make_plan(loader, err);
}

/* A newer version is no reason to act: two jobs with other settings would take turns for ever. */
static bool check_outputs(struct loader *loader, struct aw_error *err)
{
    loader->check_ms = clock_monotonic_ms();
    for (size_t i = 0; i < CATALOG_PART_COUNT; i++) {
        const struct output_version *output = &loader->outputs[i];
        if (output->subject == NULL)
            continue;
        enum registry_status status = registry_confirm(loader->versions.registry, output->subject,
                                                       output->version, output->id, err);
        if (status == REGISTRY_ABSENT) {
            log_write(LOG_LEVEL_WARNING,
                      "the output's schema was deleted from subject %s; registering it again",
                      output->subject);
            return make_plan(loader, err);
        }
        if (status != REGISTRY_OK)
            return false;
    }
    loader->check_ms = clock_monotonic_ms() + CHECK_OUTPUT_MS;
    return true;
}

/* The registry gave no answer about an id. If it does list the input's subjects, the trouble is
 * with that id alone. Some registries refuse an id that does not exist. */
static bool examine_failure(struct loader *loader, const struct question *question,
                            enum registry_status status, struct finding *finding,
                            struct aw_error *err)
{
    struct aw_error failure = *err;
    struct input_versions *input = versions_input(&loader->versions, *question->topic);
    if (!versions_read(&loader->versions, input, question->part, err))
        return false;
    finding->kind = status == REGISTRY_FORBIDDEN ? FINDING_FORBIDDEN : FINDING_FAILED;
    if (finding->kind == FINDING_FAILED) {
        log_throttled(&loader->failed_id, LOG_LEVEL_WARNING, "a record of %s waits for the %s",
                      input->topic.name, failure.message);
    }
    return plan_if_grown(loader, err);
}

/* A plan goes out before the finding that relies on it. */
static bool examine(struct loader *loader, const struct question *question, struct finding *finding,
                    struct aw_error *err)
{
    struct versions *versions = &loader->versions;
    struct input_versions *input = versions_input(versions, *question->topic);
    finding->kind = FINDING_UNKNOWN;
    if (question->listing)
        return versions_read(versions, input, question->part, err) && plan_if_grown(loader, err);

    const char *subject = input->parts[question->part].subjects[0].name;
    enum registry_status status =
        registry_find_once(versions->registry, subject, &question->ref, &finding->schema, err);
    /* A schema whose reference is missing is not wholly known yet. */
    if (status == REGISTRY_ABSENT || status == REGISTRY_INVALID)
        return true;
    if (status != REGISTRY_OK)
        return examine_failure(loader, question, status, finding, err);
    if (versions_admit(versions, input, question->part, finding->schema, err)) {
        finding->kind = FINDING_ADMITTED;
        return plan_if_grown(loader, err);
    }
    finding->kind = FINDING_FOREIGN;
    (void)snprintf(finding->reason, sizeof finding->reason, "%.*s", FINDING_REASON_SIZE - 1,
                   err->message);
    return err->kind == AW_ERROR_FOREIGN_SCHEMA;
}

static bool look_up(struct loader *loader, struct aw_error *err)
{
    struct finding finding = {.begun_ms = clock_monotonic_ms()};
    bool done = examine(loader, &loader->question, &finding, err);
    if (!done)
        finding.kind = FINDING_FAILED;
    pthread_mutex_lock(&loader->mailbox->lock);
    lookups_answer(&loader->mailbox->lookups, &loader->question, &finding);
    pthread_mutex_unlock(&loader->mailbox->lock);
    return done;
}

static void wait_until(struct mailbox *mailbox, int64_t time_ms)
{
    struct timespec time = {.tv_sec = time_ms / 1000, .tv_nsec = time_ms % 1000 * 1000000};
    if (time_ms == INT64_MAX)
        pthread_cond_wait(&mailbox->work, &mailbox->lock);
    else
        pthread_cond_clockwait(&mailbox->work, &mailbox->lock, CLOCK_MONOTONIC, &time);
}

/* Under the lock. */
static void read_mail(struct loader *loader)
{
    struct mailbox *mailbox = loader->mailbox;
    const struct input_change *changes = (const void *)mailbox->input_changes.data;
    for (size_t i = 0; i < mailbox->input_changes.size / sizeof *changes; i++) {
        versions_input(&loader->versions, *changes[i].topic)->closed = changes[i].closed;
        loader->poll_ms = 0;
    }
    mailbox->input_changes.size = 0;
    loader->first_start = mailbox->first_start;
    loader->versions.output_compaction = mailbox->output_compaction;
}

struct task {
    bool (*run)(struct loader *loader, struct aw_error *err);
    int64_t due_ms;
};

static bool has_pattern(const struct job *job)
{
    for (size_t i = 0; i < job->input_count; i++) {
        if (job->inputs[i].pattern != NULL)
            return true;
    }
    return false;
}

/* The one that is due first. Under the lock. */
static struct task next_task(struct loader *loader)
{
    struct mailbox *mailbox = loader->mailbox;
    /* A pattern's topics are not all known before publishing is allowed. */
    if (!loader->loaded && (mailbox->may_publish || !has_pattern(loader->versions.job)))
        return (struct task){load, 0};
    struct task next = {NULL, INT64_MAX};
    if (!mailbox->may_publish)
        return next;
    const struct task tasks[] = {
        {poll_subjects, loader->poll_ms},
        {review, loader->review_ms},
        {check_outputs, loader->check_ms},
        {look_up, lookups_next(&mailbox->lookups, clock_monotonic_ms(), &loader->question)},
    };
    for (size_t i = 0; i < AW_COUNT_OF(tasks); i++) {
        if (tasks[i].due_ms < next.due_ms)
            next = tasks[i];
    }
    return next;
}

/* Credentials that worked at launch and are refused later may be in the midst of a rotation. */
static bool may_pass(const struct loader *loader, const struct aw_error *err)
{
    return err->kind == AW_ERROR_TRANSIENT ||
           (err->kind == AW_ERROR_RUNTIME && loader->generation > 0);
}

static void report(struct loader *loader, bool done, const struct aw_error *err)
{
    struct mailbox *mailbox = loader->mailbox;
    if (done && mailbox->trouble.kind != AW_ERROR_NONE) {
        log_write(LOG_LEVEL_INFO, "the schema registry answers again");
        mailbox->trouble.kind = AW_ERROR_NONE;
    } else if (!done && may_pass(loader, err)) {
        log_throttled(&loader->outage, LOG_LEVEL_WARNING, "waiting for the %s", err->message);
        mailbox->trouble = *err;
    } else if (!done) {
        mailbox->failure = *err;
    }
    struct aw_error lack;
    bool awaits_subjects = loader->loaded && !versions_suffice(&loader->versions, &lack);
    if (!done || !mailbox->registry_up || awaits_subjects != mailbox->awaits_subjects)
        mailbox->news = true;
    mailbox->awaits_subjects = awaits_subjects;
    mailbox->registry_up = done;
}

static void *serve(void *context)
{
    struct loader *loader = context;
    struct mailbox *mailbox = loader->mailbox;
    int64_t backoff_ms = FIRST_BACKOFF_MS;
    int64_t resume_ms = 0;
    pthread_mutex_lock(&mailbox->lock);
    while (!mailbox->stopping && mailbox->failure.kind == AW_ERROR_NONE) {
        read_mail(loader);
        struct task task = next_task(loader);
        int64_t due_ms = task.due_ms > resume_ms ? task.due_ms : resume_ms;
        if (task.run == NULL || due_ms > clock_monotonic_ms()) {
            wait_until(mailbox, due_ms);
            continue;
        }
        struct aw_error err;
        pthread_mutex_unlock(&mailbox->lock);
        bool done = task.run(loader, &err);
        pthread_mutex_lock(&mailbox->lock);
        if (!mailbox->stopping)
            report(loader, done, &err);
        resume_ms = done ? 0 : clock_monotonic_ms() + backoff_ms;
        backoff_ms = done ? FIRST_BACKOFF_MS : 2 * backoff_ms;
        backoff_ms = backoff_ms < LONGEST_BACKOFF_MS ? backoff_ms : LONGEST_BACKOFF_MS;
    }
    pthread_mutex_unlock(&mailbox->lock);
    return NULL;
}

struct loader *loader_start(const struct job *job, struct registry *registry,
                            struct mailbox *mailbox)
{
    struct loader *loader = aw_allocate(1, sizeof *loader);
    loader->mailbox = mailbox;
    loader->review_ms = INT64_MAX;
    loader->check_ms = INT64_MAX;
    versions_init(&loader->versions, job, registry);
    pthread_mutex_init(&mailbox->lock, NULL);
    pthread_cond_init(&mailbox->work, NULL);
    int code = pthread_create(&loader->thread, NULL, serve, loader);
    if (code != 0) {
        log_write(LOG_LEVEL_ERROR, "cannot start a thread: %s", strerror(code));
        abort();
    }
    return loader;
}

void loader_stop(struct loader *loader)
{
    struct mailbox *mailbox = loader->mailbox;
    pthread_mutex_lock(&mailbox->lock);
    mailbox->stopping = true;
    pthread_cond_signal(&mailbox->work);
    pthread_mutex_unlock(&mailbox->lock);
    registry_interrupt(loader->versions.registry);
    pthread_join(loader->thread, NULL);
    registry_resume(loader->versions.registry);

    draft_destroy(mailbox->publication.draft);
    aw_buffer_free(&mailbox->input_changes);
    lookups_free(&mailbox->lookups);
    pthread_cond_destroy(&mailbox->work);
    pthread_mutex_destroy(&mailbox->lock);
    versions_free(&loader->versions);
    free(loader);
}
