#include "service/kafka/progress.h"

#include <stdlib.h>

#include "lib/base/memory.h"
#include "service/kafka/positions.h"

void progress_init(struct aw_ledger *ledger, const struct job *job)
{
    static const enum aw_mode modes[] = {
        [JOB_MERGE] = AW_MODE_MERGE,
        [JOB_APPEND] = AW_MODE_APPEND,
        [JOB_ENRICH] = AW_MODE_ENRICH,
    };
    aw_ledger_init(ledger, modes[job->mode], job->input_count);
    for (size_t i = 0; i < job->input_count; i++) {
        ledger->inputs[i].topic = job->inputs[i].topic;
        ledger->inputs[i].tracked = !job_is_side(job, i);
    }
}

bool progress_count_partitions(struct aw_ledger *ledger, struct source *source,
                               struct aw_error *err)
{
    int32_t *counts = aw_allocate(ledger->input_count, sizeof *counts);
    bool counted = source->count_partitions(source, counts, err);
    for (size_t i = 0; counted && i < ledger->input_count; i++)
        aw_ledger_widen(ledger, i, counts[i]);
    free(counts);
    return counted;
}

void progress_record(struct aw_ledger *ledger, const struct placed_mark *marks, size_t count)
{
    for (size_t i = 0; i < count; i++)
        ledger->inputs[marks[i].place.input].marks[marks[i].place.partition] = marks[i].mark;
}

static struct placed_mark *allocate_for_all(const struct aw_ledger *ledger)
{
    size_t count = 0;
    for (size_t i = 0; i < ledger->input_count; i++)
        count += (size_t)ledger->inputs[i].partition_count;
    return aw_allocate(count, sizeof(struct placed_mark));
}

/* Frees `marks`. */
static bool read_marks(struct aw_ledger *ledger, struct source *source, struct placed_mark *marks,
                       size_t count, bool settled, struct aw_error *err)
{
    bool read = source->read_marks(source, marks, count, settled, err);
    if (read)
        progress_record(ledger, marks, count);
    free(marks);
    return read && aw_ledger_check(ledger, err);
}

bool progress_read_all(struct aw_ledger *ledger, struct source *source, struct aw_error *err)
{
    struct placed_mark *marks = allocate_for_all(ledger);
    size_t count = 0;
    for (size_t i = 0; i < ledger->input_count; i++) {
        for (int32_t p = 0; ledger->inputs[i].tracked && p < ledger->inputs[i].partition_count; p++)
            marks[count++].place = (struct place){(uint32_t)i, p};
    }
    return read_marks(ledger, source, marks, count, false, err);
}

bool progress_read_settled(struct aw_ledger *ledger, struct source *source,
                           const struct place *places, size_t count, struct aw_error *err)
{
    struct placed_mark *marks = aw_allocate(count, sizeof *marks);
    for (size_t i = 0; i < count; i++)
        marks[i].place = places[i];
    return read_marks(ledger, source, marks, count, true, err);
}

static bool resolve_input(const struct aw_ledger *ledger, const struct job *job,
                          struct source *source, size_t input, const int64_t *launch_ends,
                          struct placed_mark *marks, struct aw_error *err)
{
    int32_t count = ledger->inputs[input].partition_count;
    bool is_head = job_is_head(job, input);
    int64_t *starts = aw_allocate((size_t)count * 2, sizeof *starts);
    int64_t *ends = starts + count;
    bool resolved =
        positions_resolve_start(job, source, input, count, launch_ends, starts, err) &&
        (!is_head || positions_resolve_until(job, source, input, count, launch_ends, ends, err));
    for (int32_t p = 0; resolved && p < count; p++) {
        marks[p].place = (struct place){(uint32_t)input, p};
        marks[p].mark =
            aw_ledger_founding_mark(ledger, input, p, starts[p], is_head ? ends[p] : AW_NO_OFFSET);
    }
    free(starts);
    return resolved;
}

bool progress_resolve_founding(const struct aw_ledger *ledger, const struct job *job,
                               struct source *source, int64_t *const *launch_ends,
                               struct placed_mark **marks, size_t *count, struct aw_error *err)
{
    *marks = allocate_for_all(ledger);
    *count = 0;
    for (size_t i = 0; i < ledger->input_count; i++) {
        if (aw_ledger_is_founded(ledger, i))
            continue;
        if (!resolve_input(ledger, job, source, i, launch_ends != NULL ? launch_ends[i] : NULL,
                           *marks + *count, err))
            return false;
        *count += (size_t)ledger->inputs[i].partition_count;
    }
    return true;
}
