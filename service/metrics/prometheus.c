/* The table of counters as Prometheus text. */
#include <inttypes.h>
#include <librdkafka/rdkafka.h>

#include "service/base/version.h"
#include "service/metrics/counters.h"
#include "service/metrics/snapshot.h"

struct label {
    const char *name;
    const char *value;
};

struct family {
    const struct counter *counter;
    const struct metrics_snapshot *snapshot;
    struct aw_buffer *out;
};

#define LABELS(...) ((const struct label[]){__VA_ARGS__, {NULL, NULL}})

static void write_label(struct aw_buffer *out, const struct label *label)
{
    aw_buffer_printf(out, "%s=\"", label->name);
    for (const char *c = label->value; *c != '\0'; c++) {
        if (strchr("\\\"\n", *c) != NULL)
            aw_buffer_append_byte(out, '\\');
        aw_buffer_append_byte(out, *c == '\n' ? 'n' : (uint8_t)*c);
    }
    aw_buffer_append_byte(out, '"');
}

/* Writes all of a line but its value. `labels` may be NULL. */
static void begin_series(const struct family *family, const char *suffix,
                         const struct label *labels)
{
    aw_buffer_printf(family->out, COUNTER_PREFIX "%s%s", family->counter->name, suffix);
    for (size_t i = 0; labels != NULL && labels[i].name != NULL; i++) {
        aw_buffer_append_byte(family->out, i == 0 ? '{' : ',');
        write_label(family->out, &labels[i]);
    }
    aw_buffer_append_text(family->out, labels != NULL ? "} " : " ");
}

static void write_integer(const struct family *family, const char *suffix,
                          const struct label *labels, int64_t value)
{
    begin_series(family, suffix, labels);
    aw_buffer_printf(family->out, "%" PRId64 "\n", value);
}

/* The row's member in `base`; `index` is for an array of uint64_t. */
static void write_member(const struct family *family, const struct label *labels, const void *base,
                         size_t index)
{
    const void *member = (const char *)base + family->counter->offset;
    struct aw_buffer *out = family->out;
    begin_series(family, "", labels);
    switch (family->counter->storage) {
    case COUNTER_BOOL:
        aw_buffer_printf(out, "%d\n", *(const bool *)member);
        break;
    case COUNTER_I64:
        aw_buffer_printf(out, "%" PRId64 "\n", *(const int64_t *)member);
        break;
    case COUNTER_SIZE:
        aw_buffer_printf(out, "%zu\n", *(const size_t *)member);
        break;
    case COUNTER_MILLISECONDS:
        aw_buffer_printf(out, "%.3f\n", (double)*(const int64_t *)member / 1000);
        break;
    default:
        aw_buffer_printf(out, "%" PRIu64 "\n", ((const uint64_t *)member)[index]);
    }
}

static void write_histogram(const struct family *family)
{
    const struct metrics *metrics = &family->snapshot->metrics;
    for (size_t i = 0; i < METRICS_COMMIT_BUCKETS; i++) {
        char bound[16];
        (void)snprintf(bound, sizeof bound, "%g", counter_commit_bounds[i]);
        write_integer(family, "_bucket", LABELS({"le", bound}),
                      (int64_t)metrics->commit_buckets[i]);
    }
    write_integer(family, "_bucket", LABELS({"le", "+Inf"}), (int64_t)metrics->commits);
    begin_series(family, "_sum", NULL);
    aw_buffer_printf(family->out, "%.6f\n", metrics->commit_seconds);
    write_integer(family, "_count", NULL, (int64_t)metrics->commits);
}

static void write_partition_lags(const struct family *family)
{
    const struct metrics *metrics = &family->snapshot->metrics;
    for (size_t i = 0; i < metrics->partition_count; i++) {
        const struct metrics_partition *partition = &metrics->partitions[i];
        const char *topic = metrics->inputs[partition->input].topic;
        int64_t lag = metrics_partition_lag(partition);
        char number[16];
        (void)snprintf(number, sizeof number, "%" PRId32, partition->partition);
        if (lag != METRICS_UNKNOWN)
            write_integer(family, "", LABELS({"topic", topic}, {"partition", number}), lag);
    }
}

static void write_side(const struct family *family, const struct metrics_input *side)
{
    struct label topic = {"topic", side->topic};
    struct label setting = {"side", side->settings->setting};
    if (family->counter->scope == COUNTER_SIDE) {
        write_member(family, LABELS(topic, setting), side, 0);
        return;
    }
    for (size_t cause = 0; cause < METRICS_MISS_COUNT; cause++)
        write_member(family, LABELS(topic, setting, {"cause", counter_miss_names[cause]}), side,
                     cause);
}

static bool is_first_of_its_topic(const struct metrics *metrics, size_t index)
{
    for (size_t i = 0; i < index; i++) {
        if (strcmp(metrics->inputs[i].topic, metrics->inputs[index].topic) == 0)
            return false;
    }
    return true;
}

/* Over all that read the topic of input `first`. `index` is for an array. */
static int64_t sum_by_topic(const struct family *family, size_t first, size_t index)
{
    const struct metrics *metrics = &family->snapshot->metrics;
    int64_t sum = 0;
    for (size_t i = first; i < metrics->input_count; i++) {
        const void *member = (const char *)&metrics->inputs[i] + family->counter->offset;
        if (strcmp(metrics->inputs[i].topic, metrics->inputs[first].topic) == 0)
            sum += family->counter->scope == COUNTER_INPUT_LAG
                       ? metrics_input_lag(metrics, i)
                       : (int64_t)((const uint64_t *)member)[index];
    }
    return sum;
}

static void write_input(const struct family *family, size_t index)
{
    const struct metrics *metrics = &family->snapshot->metrics;
    const struct metrics_input *input = &metrics->inputs[index];
    struct label topic = {"topic", input->topic};
    enum counter_scope scope = family->counter->scope;
    if (scope == COUNTER_SIDE || scope == COUNTER_CAUSE) {
        if (input->settings->role != JOB_INPUT)
            write_side(family, input);
        return;
    }
    if ((scope == COUNTER_HEAD && !input->settings->is_head) ||
        !is_first_of_its_topic(metrics, index))
        return;
    if (scope != COUNTER_REASON) {
        write_integer(family, "", LABELS(topic), sum_by_topic(family, index, 0));
        return;
    }
    for (unsigned kind = AW_ERROR_FIRST_BAD_RECORD; kind < AW_ERROR_KIND_COUNT; kind++)
        write_integer(family, "", LABELS(topic, {"reason", aw_error_kind_name(kind)}),
                      sum_by_topic(family, index, kind));
}

static void write_series(const struct family *family)
{
    const struct job *job = family->snapshot->job;
    switch (family->counter->scope) {
    case COUNTER_BUILD:
        write_integer(family, "",
                      LABELS({"version", AVROWELD_VERSION}, {"librdkafka", rd_kafka_version_str()},
                             {"name", job->name}, {"mode", job_mode_name(job->mode)},
                             {"guarantee", job_guarantee_name(job->guarantee)}),
                      1);
        break;
    case COUNTER_PHASE:
        for (size_t phase = 0; phase < AW_COUNT_OF(counter_phase_names); phase++)
            write_integer(family, "", LABELS({"phase", counter_phase_names[phase]}),
                          phase == family->snapshot->metrics.phase);
        break;
    case COUNTER_COMMITS:
        write_histogram(family);
        break;
    case COUNTER_PARTITION_LAG:
        write_partition_lags(family);
        break;
    case COUNTER_SERVICE:
    case COUNTER_APPEND:
    case COUNTER_ENRICH:
    case COUNTER_CHANGES:
    case COUNTER_DISK:
        write_member(family, NULL, family->snapshot, 0);
        break;
    default:
        for (size_t i = 0; i < family->snapshot->metrics.input_count; i++)
            write_input(family, i);
    }
}

static bool applies(enum counter_scope scope, const struct job *job)
{
    if (scope == COUNTER_APPEND || scope == COUNTER_HEAD)
        return job->inputs[0].is_head;
    if (scope == COUNTER_ENRICH || scope == COUNTER_SIDE || scope == COUNTER_CAUSE)
        return job_has_sides(job);
    if (scope == COUNTER_DISK)
        return job->state.dir != NULL;
    return scope != COUNTER_CHANGES || job->enrich.emit == JOB_EMIT_CHANGES;
}

void metrics_write_prometheus(const struct metrics_snapshot *snapshot, struct aw_buffer *out)
{
    for (size_t i = 0; i < counter_count; i++) {
        const struct counter *counter = &counters[i];
        if (!applies(counter->scope, snapshot->job))
            continue;
        aw_buffer_printf(out, "# HELP " COUNTER_PREFIX "%s %s\n", counter->name, counter->help);
        aw_buffer_printf(out, "# TYPE " COUNTER_PREFIX "%s %s\n", counter->name, counter->type);
        write_series(&(struct family){counter, snapshot, out});
    }
}
