#include "service/operators/original.h"

enum {
    /* So many records are read through rather than skipped, which costs round trips. */
    NEAR_RECORDS = 10000
};

static bool is_for(const struct original_search *search, const struct row *row)
{
    return search->asker == row->partition && search->letter_offset == row->record->offset;
}

void original_give_up(struct original_search *search, const struct row *row)
{
    if (is_for(search, row))
        search->asker = NULL;
}

static bool is_coming_to(const struct partition *partition, int64_t offset)
{
    return partition->open && offset >= partition->state.progress.offset &&
           offset - NEAR_RECORDS <= partition->state.fetched;
}

/* A topic that was made again has another record there. */
static bool is_original(const struct record *record, const struct row *row)
{
    return record->offset == row->origin.offset && aw_bytes_equal(record->key, row->record->key) &&
           aw_bytes_equal(record->value, row->record->value);
}

enum operator_result original_find(struct original_search *search, const struct row *row,
                                   const struct record **original, struct aw_error *err)
{
    *original = NULL;
    struct row_origin origin = row->origin;
    bool has_begun = is_for(search, row);
    original_give_up(search, row);
    if (origin.partition >= origin.input->partition_count)
        return OPERATOR_DONE;
    struct partition *partition = origin.input->partitions[origin.partition];
    if (search->asker != NULL || partition->launch_end == AW_NO_OFFSET)
        return OPERATOR_NOT_YET;
    if (origin.offset >= partition->state.end)
        return OPERATOR_DONE;
    if (!partition->open || (!has_begun && !is_coming_to(partition, origin.offset))) {
        partition->state.progress.offset = origin.offset;
        if (!partition_open(partition, err))
            return OPERATOR_FAILED;
    }
    const struct record *next = NULL;
    while ((next = partition_peek(partition)) != NULL && next->offset < origin.offset)
        partition_pass(partition, 1);
    if (next == NULL && partition->state.progress.offset <= origin.offset) {
        *search = (struct original_search){row->partition, row->record->offset};
        return OPERATOR_NOT_YET;
    }
    *original = next != NULL && is_original(next, row) ? next : NULL;
    return OPERATOR_DONE;
}
