#include "service/job/job.h"

#include <stdlib.h>

#include "service/base/text.h"
#include "service/job/pattern.h"

const char *const job_mode_names[] = {"merge", "append", "enrich", NULL};
const char *const job_guarantee_names[] = {"exactly_once", "at_least_once", NULL};

void job_destroy(struct job *job)
{
    if (job == NULL)
        return;
    if (job->oauthbearer.tokens != job->registry.tokens)
        oauth_destroy(job->oauthbearer.tokens);
    oauth_destroy(job->registry.tokens);
    aw_arena_free(&job->arena);
    free(job);
}

const char *job_mode_name(enum job_mode mode)
{
    return job_mode_names[mode];
}

const char *job_guarantee_name(enum job_guarantee guarantee)
{
    return job_guarantee_names[guarantee];
}

bool job_is_topic_name(const char *text)
{
    enum {
        LONGEST_TOPIC = 249
    };
    size_t length =
        strspn(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789._-");
    return text[length] == '\0' && length > 0 && length <= LONGEST_TOPIC &&
           strcmp(text, ".") != 0 && strcmp(text, "..") != 0;
}

static bool is_same(const char *name, const char *topic)
{
    return name != NULL && strcmp(name, topic) == 0;
}

const struct job_input *job_pattern_for(const struct job *job, const char *topic)
{
    static const char *const internal[] = {"__consumer_offsets", "__transaction_state",
                                           "__share_group_state", NULL};
    if (!job_is_topic_name(topic) || text_find_word(internal, topic) >= 0 ||
        is_same(job->output.topic, topic) || is_same(job->dead_letter.topic, topic))
        return NULL;
    const struct job_input *first = NULL;
    for (size_t i = 0; i < job->input_count; i++) {
        const struct job_input *input = &job->inputs[i];
        if (input->role == JOB_INPUT && is_same(input->topic, topic))
            return NULL;
        if (first == NULL && input->pattern != NULL &&
            pattern_matches(input->compiled_pattern, topic))
            first = input;
    }
    return first;
}

bool job_reconciles_keys(const struct job *job)
{
    return job->keys == JOB_KEYS_AVRO && job->mode != JOB_ENRICH && !job_builds_keys(job);
}

bool job_matches_by_key(const struct job *job)
{
    for (size_t i = 0; i < job->input_count; i++) {
        if (job->inputs[i].match.kind == JOB_MATCH_KEY)
            return true;
    }
    return false;
}

static bool names_key(const struct aw_expr *expr)
{
    for (size_t i = 0; expr != NULL && i < expr->reference_count; i++) {
        if (expr->references[i].root == AW_EXPR_KEY)
            return true;
    }
    return false;
}

static bool list_names_key(const struct job_expressions *list)
{
    for (size_t i = 0; i < list->count; i++) {
        if (names_key(list->items[i].expr))
            return true;
    }
    return false;
}

static bool step_names_key(const struct job_step *step)
{
    return names_key(step->where) || list_names_key(&step->compute);
}

/* Whether some `$key` is that of this input or side. */
static bool has_key_in_expressions(const struct job *job, const struct job_input *input)
{
    bool found = step_names_key(&input->step) || list_names_key(&input->order_by);
    for (size_t part = 0; part < input->match.path_count; part++)
        found |= names_key(input->match.side_exprs[part]);
    if (input->role != JOB_INPUT)
        return found;
    for (size_t i = 0; i < job->input_count; i++) {
        for (size_t part = 0; part < job->inputs[i].match.path_count; part++)
            found |= names_key(job->inputs[i].match.stream_exprs[part]);
    }
    return found || step_names_key(&job->output.step) || list_names_key(&job->output.key.parts);
}

bool job_needs_key_subject(const struct job *job, size_t input)
{
    const struct job_input *settings = &job->inputs[input];
    if (settings->key_format != JOB_KEY_AVRO)
        return false;
    if (settings->names_key_format || settings->match.kind == JOB_MATCH_KEY ||
        has_key_in_expressions(job, settings))
        return true;
    return !job_is_side(job, input) && (job_reconciles_keys(job) || job_matches_by_key(job));
}

bool job_has_expressions(const struct job *job)
{
    bool has_any = job_step_is_used(&job->output.step) || job_builds_keys(job);
    for (size_t i = 0; i < job->input_count; i++) {
        const struct job_match *match = &job->inputs[i].match;
        has_any |= job_step_is_used(&job->inputs[i].step) || job->inputs[i].order_by.count > 0;
        for (size_t part = 0; part < match->path_count; part++)
            has_any |= match->stream_exprs[part] != NULL || match->side_exprs[part] != NULL;
    }
    return has_any;
}
