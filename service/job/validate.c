#include "service/job/validate.h"

#include "service/base/clock.h"
#include "service/job/settings.h"

static bool refuse_unused(const struct job_reader *reader, const struct setting *section,
                          const struct node *node, size_t input)
{
    SETTING_EACH_CHILD (row, section) {
        const struct node *child = node_find(node, setting_key(row));
        if (child != NULL && !setting_applies(row, reader->job, input))
            return NODE_FAIL(child, reader->err, "applies only to %s\n  remove it",
                             setting_use_text(row->use));
        if (child != NULL && row->form == SETTING_SECTION &&
            !refuse_unused(reader, row, child, input))
            return false;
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
static void complete_subjects(struct job *job, struct job_input *input, struct aw_arena *scratch)
{
    if (input->subject_count == 0 && input->topic != NULL) {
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

static bool check_topic_or_pattern(const struct job_reader *reader, const struct job_input *input,
                                   const struct node *node)
{
    if (input->topic == NULL && input->pattern == NULL) {
        const struct node *empty = node_get(node, "topic");
        bool is_merged = reader->job->mode == JOB_MERGE && input->role == JOB_INPUT;
        return NODE_FAIL(empty != NULL ? empty : node, reader->err,
                         "`topic` is missing or empty\n  name the topic to read%s",
                         is_merged ? ", or give a `pattern`" : "");
    }
    if (input->pattern == NULL)
        return true;
    if (input->topic != NULL)
        return NODE_FAIL(node_get(node, "pattern"), reader->err,
                         "a pattern stands in place of `topic`\n  keep one of the two");
    if (input->start.kind == JOB_AT_OFFSETS)
        return NODE_FAIL(node_get(node, "start"), reader->err,
                         "offsets belong to one topic, and a pattern has many\n"
                         "  give a time, or name that topic in an input of its own");
    return true;
}

static bool check_collect(const struct job_reader *reader, const struct job_input *input,
                          const struct node *node)
{
    if (!input->collects && input->order_by.count > 0)
        return NODE_FAIL(node_get(node, "order_by"), reader->err,
                         "orders collected rows\n  add `collect: true`, or remove it");
    if (!input->collects)
        return true;
    const struct node *collect = node_get(node, "collect");
    if (input->into == NULL)
        return NODE_FAIL(collect, reader->err, "needs `into`\n  name the array there");
    if (input->match.kind != JOB_MATCH_FIELDS)
        return NODE_FAIL(collect, reader->err,
                         "needs a `match` by fields, which several rows can have in common\n"
                         "  add `match: {stream: FIELD, side: FIELD}`");
    if (input->as_of != JOB_AS_OF_NOW)
        return NODE_FAIL(collect, reader->err,
                         "needs `as_of: now`, as it takes the rows that are live\n"
                         "  remove `as_of`");
    return true;
}

static bool check_partitioned(const struct job_reader *reader, const struct job_input *input,
                              const struct node *node)
{
    if (!input->is_partitioned || input->match.kind == JOB_MATCH_KEY)
        return true;
    return NODE_FAIL(node_get(node, "partitioned"), reader->err,
                     "needs `match: key`, as only the record key tells which partition has the "
                     "match\n  set that, or remove `partitioned`");
}

/* The connector takes such a setting for bytes, so the text itself would never be found. */
static bool check_placeholder(const struct job_reader *reader, const struct node *placeholder)
{
    if (placeholder == NULL || strncmp(placeholder->text, "hex:", strlen("hex:")) != 0)
        return true;
    return NODE_FAIL(placeholder, reader->err,
                     "`hex:` is not decoded here\n  give the text that those bytes spell");
}

static bool check_suits_changes(const struct job_reader *reader, const struct job_input *input,
                                const struct node *node)
{
    if (reader->job->enrich.emit != JOB_EMIT_CHANGES)
        return true;
    if (input->on_delete != JOB_DELETE_TOMBSTONE)
        return NODE_FAIL(node_get(node, "on_delete"), reader->err,
                         "under `emit: changes` a deleted row leaves the result\n"
                         "  remove `on_delete`");
    if (input->role == JOB_INPUT)
        return true;
    const struct node *as_of = node_find(node, "as_of");
    if (input->as_of != JOB_AS_OF_NOW)
        return NODE_FAIL(as_of != NULL ? as_of : node, reader->err,
                         "`emit: changes` keeps each row joined to the newest value\n"
                         "  set `as_of: now`");
    if (input->on_miss == JOB_MISS_DEAD_LETTER)
        return NODE_FAIL(node_get(node, "on_miss"), reader->err,
                         "under `emit: changes` a row that misses may match later\n"
                         "  set `on_miss` to `keep` for a left join, or `drop` for an inner one");
    if (input->wait_ms > 0)
        return NODE_FAIL(node_get(node, "wait"), reader->err,
                         "`emit: changes` writes a row again when its match comes\n"
                         "  remove `wait`");
    return true;
}

static bool validate_input(const struct job_reader *reader, size_t index, const struct node *node,
                           struct aw_arena *scratch)
{
    struct job_input *input = &reader->job->inputs[index];
    complete_subjects(reader->job, input, scratch);
    input->is_rekeyed = input->role == JOB_INPUT && job_builds_keys(reader->job);
    input->names_key_format = node_find(node, "key_format") != NULL;
    if (!input->names_key_format)
        input->key_format = reader->job->keys == JOB_KEYS_AVRO ? JOB_KEY_AVRO : JOB_KEY_BYTES;
    bool is_table = input->match.kind != JOB_MATCH_NONE;
    if (node_find(node, "as_of") == NULL)
        input->as_of = is_table ? JOB_AS_OF_NOW : JOB_AS_OF_EVENT_TIME;
    if (node_find(node, "on_miss") == NULL)
        input->on_miss = is_table ? JOB_MISS_KEEP : JOB_MISS_DROP;
    return refuse_unused(reader, setting_find("inputs[]"), node, index) &&
           check_topic_or_pattern(reader, input, node) && check_collect(reader, input, node) &&
           check_partitioned(reader, input, node) && check_suits_changes(reader, input, node) &&
           check_placeholder(reader, node_find(node, "placeholder")) &&
           check_until(reader, input, node_find(node, "until"), scratch);
}

static const struct node *entry_node(const struct node *root, size_t index)
{
    const struct node *inputs = node_get(root, "inputs");
    return index < inputs->count ? inputs->children[index]
                                 : node_get(root, "sides")->children[index - inputs->count];
}

static bool validate_inputs(const struct job_reader *reader, const struct node *root,
                            struct aw_arena *scratch)
{
    struct job *job = reader->job;
    const struct node *inputs = node_get(root, "inputs");
    if (job->mode == JOB_APPEND && job->enrich.emit == JOB_EMIT_CHANGES)
        return NODE_FAIL(node_find(root, "enrich.emit"), reader->err,
                         "`emit: changes` writes old rows again, so it cannot keep the order of "
                         "`mode: append`\n  use `mode: merge`");
    if (job->mode == JOB_APPEND && inputs->count < 2)
        return NODE_FAIL(inputs, reader->err, "`mode: append` needs two or more inputs");
    if (job->mode == JOB_ENRICH && job->input_count < 2)
        return NODE_FAIL(inputs, reader->err,
                         "`mode: enrich` needs two or more inputs, or `sides`");
    for (size_t i = 0; i < inputs->count; i++) {
        job->inputs[i].is_head = job->mode == JOB_APPEND && i + 1 < inputs->count;
        if (job->mode == JOB_ENRICH && i != job->enrich.stream)
            job->inputs[i].role = JOB_SIDE_AMONG_INPUTS;
    }
    for (size_t i = 0; i < job->input_count; i++) {
        if (!validate_input(reader, i, entry_node(root, i), scratch))
            return false;
    }
    return true;
}

/* Names that can each be put to one use. */
struct names {
    const char *kind;
    struct aw_table uses;
    struct aw_arena *arena;
};

static void note_use(struct names *names, const char *name, const char *use)
{
    aw_table_put(&names->uses, names->arena, aw_bytes_of_text(name),
                 aw_arena_copy_text(names->arena, use));
}

static bool claim(struct names *names, const struct node *node, const char *use,
                  struct aw_error *err)
{
    if (node == NULL)
        return true;
    const char *taken = aw_table_get(&names->uses, aw_bytes_of_text(node->text));
    if (taken != NULL)
        return NODE_FAIL(node, err, "`%s` is also %s\n  give each its own %s", node->text, taken,
                         names->kind);
    note_use(names, node->text, use);
    return true;
}

/* A topic has one committed offset, so it is at most one input; sides commit none. Reading what
 * the job writes would loop for ever. */
static bool check_topics(const struct job_reader *reader, const struct node *root,
                         struct aw_arena *scratch)
{
    const struct job *job = reader->job;
    struct names topics = {.kind = "topic", .arena = scratch};
    for (size_t i = 0; i < job->input_count; i++) {
        if (!job_is_side(job, i) &&
            !claim(&topics, node_find(entry_node(root, i), "topic"), "an input", reader->err))
            return false;
    }
    for (size_t i = 0; i < job->input_count; i++) {
        if (job_is_side(job, i))
            note_use(&topics, job->inputs[i].topic,
                     job->inputs[i].role == JOB_SIDE ? "a side" : "an input");
    }
    return claim(&topics, node_find(root, "output.topic"), "the output", reader->err) &&
           claim(&topics, node_find(root, "dead_letter.topic"), "for dead letters", reader->err);
}

static bool check_added_fields(const struct job_reader *reader, const struct node *root,
                               struct aw_arena *scratch)
{
    const struct job *job = reader->job;
    struct names fields = {.kind = "name", .arena = scratch};
    if (job->output.source_field != NULL)
        note_use(&fields, job->output.source_field, "output.source_field");
    for (size_t i = 0; i < job->input_count; i++) {
        const char *use = aw_arena_printf(scratch, "%s.into", job->inputs[i].setting);
        if (!claim(&fields, node_find(entry_node(root, i), "into"), use, reader->err))
            return false;
    }
    return true;
}

/* `range` gives one replica the same partition numbers of every input. */
static bool choose_assignor(const struct job_reader *reader, const struct node *kafka,
                            struct aw_arena *scratch)
{
    static const struct job_pair range = {"partition.assignment.strategy", "range"};
    struct job *job = reader->job;
    bool is_by_time = job->merge.order == JOB_ORDER_TIME;
    if (!is_by_time && !job_has_partitioned_side(job))
        return true;
    for (size_t i = 0; i < job->kafka.count; i++) {
        if (strcmp(job->kafka.items[i].name, range.name) != 0)
            continue;
        char *rest = aw_arena_copy_text(scratch, job->kafka.items[i].value);
        for (char *word; (word = strtok_r(rest, ", ", &rest)) != NULL;) {
            if (strcmp(word, range.value) != 0)
                return NODE_FAIL(node_get(kafka, range.name), reader->err,
                                 "`%s` needs the `range` assignor, which keeps a "
                                 "key's partitions on one replica\n  remove this property",
                                 is_by_time ? "merge.order: time" : "partitioned: true");
        }
        return true;
    }
    AW_PUSH(&job->arena, job->kafka.items, job->kafka.count, range);
    return true;
}

/* The pattern that would take `subject` as the default one of a topic, which may appear later. */
static const struct job_input *pattern_with_subject(const struct job *job, const char *subject,
                                                    struct aw_arena *scratch)
{
    const char *suffix = strrchr(subject, '-');
    if (suffix == NULL || strcmp(suffix, "-value") != 0)
        return NULL;
    const struct job_input *input =
        job_pattern_for(job, aw_arena_copy_span(scratch, subject, (size_t)(suffix - subject)));
    return input != NULL && input->subject_count == 0 ? input : NULL;
}

static bool has_subject(const struct job_input *input, const char *subject)
{
    for (size_t i = 0; i < input->subject_count; i++) {
        if (strcmp(input->subjects[i], subject) == 0)
            return true;
    }
    return false;
}

static bool validate_output(const struct job_reader *reader, const struct node *output,
                            struct aw_arena *scratch)
{
    struct job *job = reader->job;
    if (job->output.subject == NULL)
        job->output.subject = aw_arena_printf(&job->arena, "%s-value", job->output.topic);
    const struct job_input *input = pattern_with_subject(job, job->output.subject, scratch);
    for (size_t i = 0; input == NULL && i < job->input_count; i++)
        input = has_subject(&job->inputs[i], job->output.subject) ? &job->inputs[i] : NULL;
    if (input == NULL)
        return true;
    return NODE_FAIL(output, reader->err,
                     "`%.200s` is also a subject of the input %s, whose schema the job "
                     "would change\n  set another output.subject",
                     job->output.subject, input->topic != NULL ? input->topic : input->pattern);
}

static bool settle_on_filtered(const struct job_reader *reader, const struct node *root)
{
    struct job *job = reader->job;
    if (job->enrich.emit != JOB_EMIT_CHANGES)
        return true;
    const struct node *given = node_find(root, "output.on_filtered");
    if (given != NULL && job->output.on_filtered == JOB_FILTERED_DROP)
        return NODE_FAIL(given, reader->err,
                         "under `emit: changes` a row that leaves the result gets a tombstone\n"
                         "  remove `on_filtered`");
    job->output.on_filtered = JOB_FILTERED_TOMBSTONE;
    return true;
}

bool job_validate(const struct job_reader *reader, const struct node *root)
{
    const struct node *dead_letter = node_get(root, "dead_letter");
    const struct node *limit = node_find(dead_letter, "max_consecutive");
    /* A `topic` that is there but empty is allowed: injection may fill it at another launch. */
    if (limit != NULL && node_get(dead_letter, "topic") == NULL)
        return NODE_FAIL(limit, reader->err, "has no effect without dead_letter.topic");
    struct aw_arena scratch = {0};
    bool ok = refuse_unused(reader, setting_find(""), root, 0) &&
              validate_inputs(reader, root, &scratch) && check_topics(reader, root, &scratch) &&
              check_added_fields(reader, root, &scratch) && settle_on_filtered(reader, root) &&
              choose_assignor(reader, node_get(root, "kafka"), &scratch) &&
              validate_output(reader, node_get(root, "output"), &scratch);
    aw_arena_free(&scratch);
    return ok;
}
