#include "service/cli/pattern_topics.h"

#include <stdlib.h>

#include "service/kafka/client.h"

enum {
    BROKER_PATIENCE_MS = 8000,
    APICURIO_LIST_LIMIT = 1000, /* by default it lists no more subjects, and does not say so */
};

void pattern_topics_offer(struct pattern_topics *topics, const struct job *job, const char *name,
                          struct aw_arena *arena)
{
    if (job_pattern_for(job, name) == NULL ||
        !aw_set_add(&topics->seen, arena, aw_bytes_of_text(name)))
        return;
    const char *copy = aw_arena_copy_text(arena, name);
    AW_PUSH(arena, topics->names, topics->count, copy);
}

static bool is_of_another_topic(const struct job *job, const char *subject, const char *topic)
{
    for (size_t i = 0; i < job->input_count; i++) {
        const struct job_input *input = &job->inputs[i];
        for (size_t s = 0; s < input->subject_count; s++) {
            if (strcmp(input->subjects[s], subject) == 0 && input->topic != NULL &&
                strcmp(input->topic, topic) != 0)
                return true;
        }
    }
    return strcmp(subject, job->output.subject) == 0;
}

void pattern_topics_offer_subject(struct pattern_topics *topics, const struct job *job,
                                  const char *subject, struct aw_arena *arena)
{
    const char *dash = strrchr(subject, '-');
    if (dash == NULL || strcmp(dash, "-value") != 0)
        return;
    const char *topic = aw_arena_copy_span(arena, subject, (size_t)(dash - subject));
    const struct job_input *input = job_pattern_for(job, topic);
    if (input != NULL && input->subject_count == 0 && !is_of_another_topic(job, subject, topic))
        pattern_topics_offer(topics, job, topic, arena);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void pattern_topics_sort(struct pattern_topics *topics)
{
    if (topics->count > 0)
        qsort(topics->names, topics->count, sizeof *topics->names, compare_names);
}

const struct job_input *pattern_topics_find_unmatched(const struct pattern_topics *topics,
                                                      const struct job *job)
{
    for (const struct job_input *input = job->inputs; input < job->inputs + job->input_count;
         input++) {
        bool is_matched = input->pattern == NULL;
        for (size_t i = 0; !is_matched && i < topics->count; i++)
            is_matched = job_pattern_for(job, topics->names[i]) == input;
        if (!is_matched)
            return input;
    }
    return NULL;
}

static bool has_pattern(const struct job *job)
{
    return pattern_topics_find_unmatched(&(struct pattern_topics){0}, job) != NULL;
}

static bool finish(struct pattern_topics *topics, const struct job *job, const char *among,
                   struct aw_error *err)
{
    pattern_topics_sort(topics);
    const struct job_input *input = pattern_topics_find_unmatched(topics, job);
    return input == NULL ||
           AW_FAIL(err, AW_ERROR_RUNTIME,
                   "%s: the pattern `%.200s` matches no topic %s\n  it must match a whole name, "
                   "other than the output, the dead letters and another input's topic",
                   input->setting, input->pattern, among);
}

static bool ask_broker(struct pattern_topics *topics, const struct job *job, struct client *client,
                       struct aw_arena *arena, struct aw_error *err)
{
    const rd_kafka_metadata_t *metadata = NULL;
    rd_kafka_resp_err_t code =
        rd_kafka_metadata(client->handle, 1, NULL, &metadata, BROKER_PATIENCE_MS);
    if (code != RD_KAFKA_RESP_ERR_NO_ERROR) {
        (void)rd_kafka_poll(client->handle, 0);
        if (client->refusal.kind != AW_ERROR_NONE)
            *err = client->refusal;
        else
            client_fail(code, "ask the broker for a pattern's topics", err);
        return false;
    }
    for (int i = 0; i < metadata->topic_cnt; i++)
        pattern_topics_offer(topics, job, metadata->topics[i].topic, arena);
    rd_kafka_metadata_destroy(metadata);
    return true;
}

bool pattern_topics_of_broker(struct pattern_topics *topics, const struct job *job,
                              struct aw_arena *arena, struct aw_error *err)
{
    if (!has_pattern(job))
        return true;
    struct client client;
    if (!client_open(&client, job, &(struct client_recipe){.type = RD_KAFKA_CONSUMER}, err))
        return false;
    bool answered = ask_broker(topics, job, &client, arena, err);
    client_close(&client);
    return answered && finish(topics, job, "on the broker", err);
}

/* A pattern with `subjects` gives the same value schema whichever its topics are, and the registry
 * cannot name them. So it becomes one input, whose keys are unknown. */
static const struct job *name_patterns_with_subjects(const struct job *job, struct aw_arena *arena)
{
    struct job *copy = aw_arena_allocate(arena, 1, sizeof *copy);
    *copy = *job;
    copy->inputs = aw_arena_allocate(arena, job->input_count, sizeof *copy->inputs);
    for (size_t i = 0; i < job->input_count; i++) {
        struct job_input *input = &copy->inputs[i];
        *input = job->inputs[i];
        if (input->pattern != NULL && input->subject_count > 0) {
            input->topic = input->pattern;
            input->pattern = NULL;
            if (input->key_format == JOB_KEY_AVRO)
                input->key_format = JOB_KEY_BYTES;
            copy->keys = JOB_KEYS_BYTES;
        }
    }
    return copy;
}

const struct job *pattern_topics_of_registry(struct pattern_topics *topics, const struct job *job,
                                             struct registry *registry, struct aw_arena *arena,
                                             struct aw_error *err)
{
    const struct job *named = name_patterns_with_subjects(job, arena);
    struct registry_names subjects = {0};
    if (has_pattern(named) &&
        registry_list_subjects(registry, arena, &subjects, err) != REGISTRY_OK)
        return NULL;
    if (subjects.count == APICURIO_LIST_LIMIT) {
        log_write(LOG_LEVEL_WARNING,
                  "the registry lists exactly %d subjects, which is where Apicurio cuts the list; "
                  "asking the broker for the patterns' topics",
                  APICURIO_LIST_LIMIT);
        return pattern_topics_of_broker(topics, job, arena, err) ? job : NULL;
    }
    for (size_t i = 0; i < subjects.count; i++)
        pattern_topics_offer_subject(topics, job, subjects.names[i], arena);
    return finish(topics, named, "that has a subject TOPIC-value", err) ? named : NULL;
}
