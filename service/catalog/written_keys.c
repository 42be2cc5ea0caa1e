#include "service/catalog/written_keys.h"

#include "lib/reconcile/fixed_key.h"

struct aw_reconcile_request written_keys_choose(const struct aw_reconcile_request *all,
                                                const struct catalog_topic *topics, size_t *places,
                                                struct warnings *warnings, struct aw_arena *arena)
{
    struct aw_reconcile_request chosen = *all;
    struct aw_reconcile_input *inputs = aw_arena_allocate(arena, all->input_count, sizeof *inputs);
    chosen.inputs = inputs;
    chosen.input_count = 0;
    const struct job_input *other = NULL;
    for (size_t i = 0; i < all->input_count; i++) {
        const struct job_input *settings = topics[i].settings;
        places[i] = SIZE_MAX;
        if (settings->role == JOB_INPUT && settings->key_format == JOB_KEY_AVRO) {
            places[i] = chosen.input_count;
            inputs[chosen.input_count++] = all->inputs[i];
        } else if (settings->role == JOB_INPUT) {
            other = settings;
        }
    }
    if (other != NULL && chosen.input_count > 0) {
        warnings_add(warnings, arena, "keys",
                     aw_arena_printf(arena,
                                     "the keys of %s are not Avro, so they keep their bytes among "
                                     "the other inputs' Avro keys\n"
                                     "  set output.key to give every record the same kind of key",
                                     other->setting));
    }
    return chosen;
}

bool written_keys_fix(struct aw_reconciled *keys, const char *why, struct aw_arena *arena,
                      struct aw_error *err)
{
    if (aw_keep_published_key(arena, keys, err))
        return true;
    aw_error_prefix(err, "the published key schema never changes, as %s", why);
    aw_error_advise(err, "with a new one every row would be a new row, and its delete would miss "
                         "the old");
    aw_error_advise(err, "build the published key with output.key, or write to a new topic under a "
                         "new `name`");
    return false;
}

bool written_keys_reconcile(struct aw_reconcile_request *request, const struct versions *versions,
                            struct aw_reconciled *keys, struct warnings *warnings,
                            struct aw_arena *arena, struct aw_error *err)
{
    const char *topic = versions->job->output.topic;
    if (versions->output_compaction == COMPACTION_ON)
        aw_keep_published_key_names(arena, request);
    if (!aw_reconcile(arena, request, keys, err)) {
        aw_error_prefix(err, "the keys");
        return false;
    }
    if (versions->output_compaction == COMPACTION_ON)
        return written_keys_fix(keys, aw_arena_printf(arena, "%s is compacted", topic), arena, err);
    if (versions->output_compaction == COMPACTION_UNKNOWN && request->published != NULL &&
        keys->changed) {
        warnings_add(warnings, arena, "keys",
                     aw_arena_printf(arena,
                                     "the key schema changes, and the broker has not said whether "
                                     "%s is compacted; if it is, every row becomes a new row\n"
                                     "  allow DescribeConfigs on the topic, or set output.key",
                                     topic));
    }
    return true;
}

static bool keeps_keys_of_several_inputs(const struct job *job)
{
    size_t count = 0;
    for (size_t i = 0; i < job->input_count; i++)
        count += job->inputs[i].pattern != NULL ? 2 : !job_is_side(job, i);
    return count > 1 && !job_builds_keys(job);
}

bool written_keys_depend_on_compaction(const struct job *job)
{
    return job_reconciles_keys(job) || keeps_keys_of_several_inputs(job);
}

void written_keys_warn_of_overwriting(struct warnings *warnings, const struct versions *versions,
                                      struct aw_arena *arena)
{
    size_t count = 0;
    for (size_t i = 0; i < versions->input_count; i++)
        count += versions->inputs[i]->topic.settings->role == JOB_INPUT;
    if (count < 2 || versions->output_compaction != COMPACTION_ON || job_builds_keys(versions->job))
        return;
    warnings_add(warnings, arena, "keys",
                 aw_arena_printf(arena,
                                 "several inputs write to %s, which is compacted, so their equal "
                                 "keys overwrite each other\n"
                                 "  if those are different rows, tell them apart with output.key",
                                 versions->job->output.topic));
}

static bool lists(const struct registry_subject *listing, const struct registry_schema *schema)
{
    for (size_t i = 0; i < listing->count; i++) {
        if (listing->versions[i].schema == schema)
            return true;
    }
    return false;
}

/* Only those after the last that it has, or an old version would become its latest. */
static bool register_newer(struct registry *registry, const char *subject,
                           const struct subject_versions *keys, struct aw_arena *arena,
                           struct aw_error *err)
{
    struct registry_subject listing = {0};
    enum registry_status status = registry_read_subject(registry, subject, arena, &listing, err);
    if (status != REGISTRY_OK && status != REGISTRY_ABSENT)
        return false;
    size_t next = keys->count;
    while (next > 0 && !lists(&listing, keys->versions[next - 1].schema))
        next--;
    for (; next < keys->count; next++) {
        if (registry_copy(registry, subject, keys->versions[next].schema, err) != REGISTRY_OK)
            return false;
    }
    return true;
}

void written_keys_register_passed(struct warnings *warnings, const struct versions *versions,
                                  struct aw_arena *arena)
{
    const struct job *job = versions->job;
    if (job->mode != JOB_ENRICH || job_builds_keys(job))
        return;
    /* An enrichment has no patterns, so its inputs are the job's. */
    const struct input_versions *stream = versions->inputs[job->enrich.stream];
    const struct subject_versions *keys = stream->parts[CATALOG_KEY].subjects;
    if (keys == NULL || keys->count == 0)
        return;
    const char *subject = registry_key_subject(arena, job->output.topic, job->output.subject);
    struct aw_error err;
    if (register_newer(versions->registry, subject, keys, arena, &err))
        return;
    warnings_add(warnings, arena, "keys",
                 aw_arena_printf(arena,
                                 "could not register the schema of the keys of %s as %s: %s\n"
                                 "  the keys still name their schema; register it there yourself "
                                 "for readers that go by the subject",
                                 stream->topic.name, subject, err.message));
}
