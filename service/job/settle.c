/* Rules that span several settings, and the defaults that follow from other settings. */
#include "service/base/clock.h"
#include "service/job/read.h"

static bool refuse_unused(const struct job_reader *reader, const struct setting *section,
                          const struct node *node, size_t input)
{
    SETTING_EACH_CHILD (row, section) {
        const struct node *child = node_find(node, setting_key(row));
        if (child != NULL && !setting_applies(row, reader->job, input))
            return NODE_FAIL(child, reader->err, "applies only to %s\n  remove it",
                             setting_use_text(row->use));
    }
    return true;
}

static bool starts_after_its_end(const struct job_input *input, struct aw_arena *scratch)
{
    const struct job_position *start = &input->start;
    const struct job_position *until = &input->until;
    if (start->kind == JOB_AT_TIME && until->kind == JOB_AT_TIME)
        return start->time_ms > until->time_ms;
    struct aw_table ends = {0};
    for (size_t i = 0; i < until->offset_count; i++) {
        struct aw_bytes key = {(const uint8_t *)&until->offsets[i].partition, sizeof(int32_t)};
        aw_table_put(&ends, scratch, key, &until->offsets[i]);
    }
    for (size_t i = 0; i < start->offset_count; i++) {
        struct aw_bytes key = {(const uint8_t *)&start->offsets[i].partition, sizeof(int32_t)};
        const struct job_offset *end = aw_table_get(&ends, key);
        if (end != NULL && start->offsets[i].offset > end->offset)
            return true;
    }
    return false;
}

static bool check_until(const struct job_reader *reader, const struct job_input *input,
                        const struct node *until, struct aw_arena *scratch)
{
    if (input->until.kind == JOB_AT_TIME && input->until.time_ms > clock_wall_ms())
        return NODE_FAIL(until, reader->err,
                         "this time is in the future, so it has no offsets yet\n"
                         "  use `end`, or start the job once the time has passed");
    if (starts_after_its_end(input, scratch))
        return NODE_FAIL(until, reader->err, "this is before the input's `start`");
    return true;
}

/* Leaves out repeats, which would make one subject count as two. */
static void settle_subjects(struct job *job, struct job_input *input, struct aw_arena *scratch)
{
    if (input->subject_count == 0) {
        input->subjects = aw_arena_allocate(&job->arena, 1, sizeof *input->subjects);
        input->subjects[input->subject_count++] =
            aw_arena_printf(&job->arena, "%s-value", input->topic);
        return;
    }
    struct aw_table seen = {0};
    for (size_t i = 0; i < input->subject_count; i++) {
        input->subjects[seen.count] = input->subjects[i];
        aw_table_put(&seen, scratch, aw_bytes_of_text(input->subjects[i]), input);
    }
    input->subject_count = seen.count;
}

static bool settle_input(const struct job_reader *reader, size_t index, const struct node *node,
                         struct aw_arena *scratch)
{
    struct job_input *input = &reader->job->inputs[index];
    settle_subjects(reader->job, input, scratch);
    bool is_table = input->match.kind != JOB_MATCH_NONE;
    if (node_find(node, "as_of") == NULL)
        input->as_of = is_table ? JOB_AS_OF_NOW : JOB_AS_OF_EVENT_TIME;
    if (node_find(node, "on_miss") == NULL)
        input->on_miss = is_table ? JOB_MISS_KEEP : JOB_MISS_DROP;
    return refuse_unused(reader, setting_find("inputs[]"), node, index) &&
           check_until(reader, input, node_find(node, "until"), scratch);
}

/* Each topic has one role: reading what the job writes would loop for ever. */
static bool claim_topic(const struct job_reader *reader, struct aw_table *roles,
                        const struct node *node, const char *role, struct aw_arena *scratch)
{
    if (node == NULL)
        return true;
    const char *taken = aw_table_get(roles, aw_bytes_of_text(node->text));
    if (taken != NULL)
        return NODE_FAIL(node, reader->err, "`%s` is also %s\n  give each its own topic",
                         node->text, taken);
    aw_table_put(roles, scratch, aw_bytes_of_text(node->text), aw_arena_copy_text(scratch, role));
    return true;
}

static bool settle_topics(const struct job_reader *reader, const struct node *root,
                          struct aw_arena *scratch)
{
    const struct job *job = reader->job;
    const struct node *inputs = node_get(root, "inputs");
    if (job->mode != JOB_MERGE && job->input_count < 2)
        return NODE_FAIL(inputs, reader->err, "`mode: %s` needs two or more inputs",
                         job_mode_name(job->mode));
    struct aw_table roles = {0};
    for (size_t i = 0; i < job->input_count; i++) {
        const struct node *input = inputs->children[i];
        if (!claim_topic(reader, &roles, node_get(input, "topic"), "an input", scratch) ||
            !settle_input(reader, i, input, scratch))
            return false;
    }
    return claim_topic(reader, &roles, node_find(root, "output.topic"), "the output", scratch) &&
           claim_topic(reader, &roles, node_find(root, "dead_letter.topic"), "for dead letters",
                       scratch);
}

static bool settle_output(const struct job_reader *reader, const struct node *output)
{
    struct job *job = reader->job;
    if (job->output.subject == NULL)
        job->output.subject = aw_arena_printf(&job->arena, "%s-value", job->output.topic);
    for (size_t i = 0; i < job->input_count; i++) {
        const struct job_input *input = &job->inputs[i];
        for (size_t s = 0; s < input->subject_count; s++) {
            if (strcmp(input->subjects[s], job->output.subject) == 0)
                return NODE_FAIL(output, reader->err,
                                 "`%.200s` is also a subject of the input %s, whose schema the job "
                                 "would change\n  set another output.subject",
                                 job->output.subject, input->topic);
        }
    }
    return true;
}

bool job_settle(const struct job_reader *reader, const struct node *root)
{
    const struct node *dead_letter = node_get(root, "dead_letter");
    const struct node *limit = node_find(dead_letter, "max_consecutive");
    /* A `topic` that is there but empty is allowed: injection may fill it at another launch. */
    if (limit != NULL && node_get(dead_letter, "topic") == NULL)
        return NODE_FAIL(limit, reader->err, "has no effect without dead_letter.topic");
    struct aw_arena scratch = {0};
    bool ok = refuse_unused(reader, setting_find(""), root, 0) &&
              settle_topics(reader, root, &scratch) &&
              settle_output(reader, node_get(root, "output"));
    aw_arena_free(&scratch);
    return ok;
}
