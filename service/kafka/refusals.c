#include "service/kafka/refusals.h"

#include <stdlib.h>

enum {
    BATCHES_PER_ROUND = 32,
    CLEAN_COMMITS_TO_END_SEARCH = 1000,
    MOST_TRACKED_RECORDS = 100 * 1000,
};

struct written {
    struct origin origin;
    enum destination destination;
    size_t size;
};

struct report {
    struct written record;
    int32_t output_partition;
    struct refusal_cause cause;
};

struct suspect {
    struct written record; /* first, for `compare_records` */
    size_t batch_records;  /* how many suspects may share its batch */
    bool replayed;         /* in this transaction */
    /* Its kind is AW_ERROR_NONE until the record was refused alone. */
    struct refusal_cause cause;
};

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static int compare_records(const void *left, const void *right)
{
    const struct written *a = left;
    const struct written *b = right;
    if (a->origin.offset != b->origin.offset)
        return COMPARE(a->origin.offset, b->origin.offset);
    if (a->origin.partition != b->origin.partition)
        return COMPARE(a->origin.partition, b->origin.partition);
    if (a->origin.topic != b->origin.topic)
        return COMPARE((uintptr_t)a->origin.topic, (uintptr_t)b->origin.topic);
    return COMPARE(a->destination, b->destination);
}

static int compare_output_partitions(const void *left, const void *right)
{
    const struct report *a = left;
    const struct report *b = right;
    if (a->record.destination != b->record.destination)
        return COMPARE(a->record.destination, b->record.destination);
    return COMPARE(a->output_partition, b->output_partition);
}

static struct suspect *suspects_of(const struct aw_buffer *list, size_t *count)
{
    *count = list->size / sizeof(struct suspect);
    return (void *)list->data;
}

static struct suspect *find_suspect(const struct refusals *refusals, const struct written *record)
{
    size_t count = 0;
    struct suspect *suspects = suspects_of(&refusals->suspects, &count);
    return count > 0 ? bsearch(record, suspects, count, sizeof *suspects, compare_records) : NULL;
}

static bool is_known_cause(const struct suspect *suspect)
{
    return suspect->cause.kind != AW_ERROR_NONE;
}

static struct written describe(const struct outgoing *record)
{
    return (struct written){record->origin, record->destination, outgoing_size(record)};
}

void refusals_free(struct refusals *refusals)
{
    aw_buffer_free(&refusals->written);
    aw_buffer_free(&refusals->reported);
    aw_buffer_free(&refusals->suspects);
    *refusals = (struct refusals){0};
}

enum refusal_advice refusals_advise(struct refusals *refusals, const struct outgoing *record,
                                    struct aw_error *err)
{
    struct written written = describe(record);
    struct suspect *suspect = find_suspect(refusals, &written);
    if (suspect != NULL && is_known_cause(suspect) &&
        (record->destination == TO_OUTPUT || written.size >= suspect->record.size)) {
        suspect->replayed = true;
        refusals->met_cause = true;
        aw_error_set(err, suspect->cause.kind, "the broker refused to store it: %s",
                     suspect->cause.text);
        return REFUSAL_KNOWN;
    }
    bool goes_alone = suspect != NULL && suspect->batch_records == 1;
    return refusals->flush_due || goes_alone ? REFUSAL_FLUSH_FIRST : REFUSAL_SEND;
}

uint32_t refusals_next_tag(const struct refusals *refusals)
{
    return (uint32_t)(refusals->written.size / sizeof(struct written)) + 1;
}

void refusals_sent(struct refusals *refusals, const struct outgoing *record)
{
    struct written written = describe(record);
    aw_buffer_append(&refusals->written, &written, sizeof written);
    if (refusals->flush_due)
        refusals->unflushed_suspects = 0;
    struct suspect *suspect = find_suspect(refusals, &written);
    refusals->flush_due =
        suspect != NULL && ++refusals->unflushed_suspects >= suspect->batch_records;
    if (suspect != NULL)
        suspect->replayed = true;
}

bool refusals_want_commit(const struct refusals *refusals)
{
    return refusals->met_cause || refusals_next_tag(refusals) > MOST_TRACKED_RECORDS;
}

void refusals_report(struct refusals *refusals, uint32_t tag, int32_t output_partition,
                     struct refusal_cause cause)
{
    refusals->searching = true;
    refusals->clean_commits = 0;
    if (tag == 0 || tag >= refusals_next_tag(refusals))
        return;
    const struct written *written = (void *)refusals->written.data;
    struct report report = {written[tag - 1], output_partition, cause};
    aw_buffer_append(&refusals->reported, &report, sizeof report);
}

static void end_transaction(struct refusals *refusals)
{
    refusals->written.size = 0;
    refusals->reported.size = 0;
    refusals->unflushed_suspects = 0;
    refusals->flush_due = false;
    refusals->met_cause = false;
}

static bool is_committed(struct origin origin, const struct committed_offset *offsets, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (offsets[i].partition == origin.partition && strcmp(offsets[i].topic, origin.topic) == 0)
            return origin.offset < offsets[i].offset;
    }
    return false;
}

void refusals_committed(struct refusals *refusals, const struct committed_offset *offsets,
                        size_t count)
{
    if (!refusals->searching)
        return;
    end_transaction(refusals);
    size_t total = 0;
    struct suspect *suspects = suspects_of(&refusals->suspects, &total);
    size_t kept = 0;
    for (size_t i = 0; i < total; i++) {
        const struct suspect *suspect = &suspects[i];
        /* A refused record comes again if its dead letter had to wait for the next transaction. */
        if (!suspect->replayed ||
            (is_known_cause(suspect) && !is_committed(suspect->record.origin, offsets, count)))
            suspects[kept++] = *suspect;
    }
    refusals->suspects.size = kept * sizeof *suspects;
    /* This also forgets the suspects of partitions that went to another replica. */
    if (++refusals->clean_commits == CLEAN_COMMITS_TO_END_SEARCH)
        refusals_free(refusals);
}

/* Adds to `next` the suspects among what one output partition refused. */
static void add_suspects(const struct refusals *refusals, const struct report *reports,
                         size_t count, struct aw_buffer *next)
{
    /* A replay mixes the inputs anew, so strangers join a batch. They must not widen the search. */
    size_t suspected = 0;
    for (size_t i = 0; i < count; i++)
        suspected += find_suspect(refusals, &reports[i].record) != NULL;
    size_t remaining = suspected > 0 ? suspected : count;
    for (size_t i = 0; i < count; i++) {
        if (suspected > 0 && find_suspect(refusals, &reports[i].record) == NULL)
            continue;
        struct suspect suspect = {
            .record = reports[i].record,
            .batch_records = (remaining + BATCHES_PER_ROUND - 1) / BATCHES_PER_ROUND,
            .cause = count == 1 ? reports[i].cause : (struct refusal_cause){0},
        };
        aw_buffer_append(next, &suspect, sizeof suspect);
    }
}

static bool tells_more(const struct suspect *a, const struct suspect *b)
{
    if (is_known_cause(a) != is_known_cause(b))
        return is_known_cause(a);
    return is_known_cause(a) ? a->record.size < b->record.size
                             : a->batch_records < b->batch_records;
}

static void sort_without_repeats(struct aw_buffer *list)
{
    size_t count = 0;
    struct suspect *suspects = suspects_of(list, &count);
    if (count == 0)
        return;
    qsort(suspects, count, sizeof *suspects, compare_records);
    size_t last = 0;
    for (size_t i = 1; i < count; i++) {
        if (compare_records(&suspects[i], &suspects[last]) != 0)
            suspects[++last] = suspects[i];
        else if (tells_more(&suspects[i], &suspects[last]))
            suspects[last] = suspects[i];
    }
    list->size = (last + 1) * sizeof *suspects;
}

void refusals_aborted(struct refusals *refusals)
{
    struct aw_buffer next = {0};
    struct report *reports = (void *)refusals->reported.data;
    size_t reported = refusals->reported.size / sizeof *reports;
    if (reported > 0)
        qsort(reports, reported, sizeof *reports, compare_output_partitions);
    for (size_t first = 0, end = 0; first < reported; first = end) {
        while (end < reported && compare_output_partitions(&reports[first], &reports[end]) == 0)
            end++;
        add_suspects(refusals, &reports[first], end - first, &next);
    }

    size_t count = 0;
    struct suspect *suspects = suspects_of(&refusals->suspects, &count);
    for (size_t i = 0; i < count; i++) {
        struct suspect suspect = suspects[i];
        bool was_tested = suspect.replayed && reported > 0;
        suspect.replayed = false;
        if (is_known_cause(&suspect) || !was_tested)
            aw_buffer_append(&next, &suspect, sizeof suspect);
    }
    sort_without_repeats(&next);
    aw_buffer_free(&refusals->suspects);
    refusals->suspects = next;
    end_transaction(refusals);
}
