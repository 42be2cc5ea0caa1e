#include "service/job/job.h"

#include <stdlib.h>

#include "lib/base/memory.h"
#include "service/base/text.h"
#include "service/job/pattern.h"
#include "service/job/read.h"

static struct node *build_tree(struct aw_arena *arena, struct aw_bytes text, const char *origin,
                               const struct job_override *overrides, size_t override_count,
                               struct aw_error *err)
{
    if (text.size > NODE_MAX_FILE_BYTES) {
        aw_error_set(err, AW_ERROR_USAGE, "%s is larger than the limit of 1 MiB", origin);
        return NULL;
    }
    struct node *root = node_parse_yaml(arena, text, origin, err);
    /* Any other root is refused when it is read. */
    bool is_map = root != NULL && root->kind == NODE_MAP;
    for (size_t i = 0; is_map && i < override_count; i++) {
        if (!node_override(arena, root, overrides[i].assignment, overrides[i].is_json, err))
            return NULL;
    }
    if (is_map && root->count == 0) {
        aw_error_set(err, AW_ERROR_USAGE, "%s holds no settings", origin);
        return NULL;
    }
    /* Last, so that an overridden value needs none of its variables. */
    return root != NULL && node_inject(arena, root, err) ? root : NULL;
}

struct job *job_parse(struct aw_bytes text, const char *origin,
                      const struct job_override *overrides, size_t override_count,
                      struct aw_error *err)
{
    struct aw_arena tree = {0};
    struct job *job = aw_allocate(1, sizeof *job);
    const struct job_reader reader = {job, err};
    const struct node *root = build_tree(&tree, text, origin, overrides, override_count, err);
    bool ok = root != NULL && job_read_section(&reader, setting_find(""), root, job) &&
              job_settle_registry(&reader, node_get(root, "registry")) && job_settle(&reader, root);
    aw_arena_free(&tree);
    if (ok)
        return job;
    job_destroy(job);
    return NULL;
}

struct job *job_load(const char *path, const struct job_override *overrides, size_t override_count,
                     struct aw_error *err)
{
    struct aw_buffer text = {0};
    struct job *job = NULL;
    if (node_read_file(path, &text, err))
        job = job_parse(aw_buffer_bytes(&text), path, overrides, override_count, err);
    aw_buffer_free(&text);
    return job;
}

void job_destroy(struct job *job)
{
    if (job == NULL)
        return;
    aw_arena_free(&job->arena);
    free(job);
}

const char *job_mode_name(enum job_mode mode)
{
    return setting_find("mode")->words[mode];
}

const char *job_guarantee_name(enum job_guarantee guarantee)
{
    return setting_find("guarantee")->words[guarantee];
}

static bool is_same(const char *name, const char *topic)
{
    return name != NULL && strcmp(name, topic) == 0;
}

const struct job_input *job_pattern_for(const struct job *job, const char *topic)
{
    static const char *const internal[] = {"__consumer_offsets", "__transaction_state",
                                           "__share_group_state", NULL};
    if (text_find_word(internal, topic) >= 0 || is_same(job->output.topic, topic) ||
        is_same(job->dead_letter.topic, topic))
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

bool job_needs_key_subject(const struct job *job, size_t input)
{
    if (job->keys != JOB_KEYS_AVRO)
        return false;
    if (job_is_side(job, input))
        return job->inputs[input].match.kind == JOB_MATCH_KEY;
    bool needed = job->mode != JOB_ENRICH;
    for (size_t side = 0; !needed && side < job->input_count; side++)
        needed = job->inputs[side].match.kind == JOB_MATCH_KEY;
    return needed;
}
