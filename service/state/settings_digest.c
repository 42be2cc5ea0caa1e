#include "service/state/settings_digest.h"

#include <openssl/sha.h>
#include <stdlib.h>

#include "lib/base/memory.h"
#include "lib/join/packed.h"

/* These lists name what plays no part, so that a new setting counts until it is added here. */
static const char *const OF_THE_JOB[] = {
    "name", "replica", "guarantee",   "commit_interval", "kafka",  "registry", "http",
    "log",  "state",   "dead_letter", "merge",           "append", NULL};
static const char *const OF_A_SIDE[] = {"wait", "on_miss", NULL};
static const char *const OF_THE_OUTPUT[] = {"topic", "subject", "record_name", "on_filtered", NULL};

static void leave_out(json_t *section, const char *const *names)
{
    for (; *names != NULL; names++)
        json_object_del(section, *names);
}

/* A side fills placeholders, and checks casts, only in the columns that the output uses. */
static bool output_shapes_a_side(const struct job *job)
{
    for (size_t i = 0; i < job->input_count; i++) {
        const struct job_input *input = &job->inputs[i];
        if (job_is_side(job, i) &&
            (input->unwrap != JOB_UNWRAP_NONE || input->selection.cast_count > 0))
            return true;
    }
    return false;
}

static json_t *describe_what_shapes(const struct job *job)
{
    json_t *described = job_describe(job);
    leave_out(described, OF_THE_JOB);
    json_object_del(json_object_get(described, "enrich"), "max_state");
    if (job_reads_output(job))
        return described;
    if (output_shapes_a_side(job))
        leave_out(json_object_get(described, "output"), OF_THE_OUTPUT);
    else
        json_object_del(described, "output");
    json_object_del(json_object_get(described, "enrich"), "stream"); /* the input's topic */
    size_t first_side = job->input_count - job->side_count;
    for (size_t i = 0; i < job->input_count; i++) {
        json_t *entry = i < first_side
                            ? json_array_get(json_object_get(described, "inputs"), i)
                            : json_array_get(json_object_get(described, "sides"), i - first_side);
        if (job_is_side(job, i))
            leave_out(entry, OF_A_SIDE);
        else
            json_object_clear(entry);
    }
    /* A side among the inputs is stored under its place there. */
    if (job->mode != JOB_ENRICH)
        json_object_del(described, "inputs");
    return described;
}

char *settings_digest(const struct job *job)
{
    json_t *described = describe_what_shapes(job);
    char *text = json_dumps(described, JSON_COMPACT);
    struct aw_buffer all = {0};
    aw_pack_bytes(&all, aw_bytes_of_text(text));
    /* The description masks these. */
    for (size_t i = 0; i < job->vars.count; i++)
        aw_pack_bytes(&all, aw_bytes_of_text(job->vars.items[i].value));
    uint8_t digest[SHA256_DIGEST_LENGTH];
    SHA256(all.data, all.size, digest);
    all.size = 0;
    for (size_t i = 0; i < sizeof digest; i++)
        aw_buffer_printf(&all, "%02x", digest[i]);
    char *result = aw_copy_text(aw_buffer_text(&all));
    aw_buffer_free(&all);
    free(text);
    json_decref(described);
    return result;
}
