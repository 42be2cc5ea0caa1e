#include "service/operators/compute.h"

#include <stdlib.h>

#include "lib/avro/binary.h"
#include "lib/base/memory.h"
#include "service/operators/evaluator.h"

struct compute {
    struct stream_operator base;
    const struct job *job;
    const struct catalog_plan *plan;
    bool is_for_output;
    struct evaluator evaluator;
    struct aw_buffer results[BATCH_ROWS];
};

static bool bind_plan(struct stream_operator *self, const struct catalog_plan *plan,
                      struct aw_error *err)
{
    (void)err;
    ((struct compute *)self)->plan = plan;
    return true;
}

static bool compute_fields(struct evaluator *evaluator, const struct catalog_step *step,
                           struct aw_buffer *out, struct aw_error *err)
{
    out->size = 0;
    for (size_t i = 0; i < step->settings->compute.count; i++) {
        if (evaluator_encode(evaluator, step->computed[i], out, err) == AW_EXPR_FAILED)
            return false;
    }
    return true;
}

/* Before it and not behind it, so that the record is still checked exactly to its end. */
static void put_before_record(struct row *row, struct aw_buffer *computed)
{
    struct aw_bytes own = row->shares[0].record;
    if (AW_UNLIKELY(row->entries[0]->is_bare_bytes))
        aw_write_long((int64_t)own.size, computed);
    row->computed_size = computed->size;
    aw_buffer_append(computed, own.data, own.size);
    row->shares[0].record = aw_buffer_bytes(computed);
}

static enum operator_result apply(struct compute *self, struct row *row, struct aw_buffer *result,
                                  bool *is_filtered, struct aw_error *err)
{
    *is_filtered = false;
    if (row->kind != ROW_VALUE)
        return OPERATOR_DONE;
    const struct catalog_step *step =
        self->is_for_output ? self->plan->step : row->entries[0]->step;
    if (step == NULL)
        return OPERATOR_DONE;
    struct evaluator *evaluator = &self->evaluator;
    enum operator_result loaded = evaluator_load(evaluator, step->scope, row, err);
    if (AW_UNLIKELY(loaded != OPERATOR_DONE))
        return loaded;
    bool is_kept = true;
    if (step->where != NULL && !evaluator_test(evaluator, step->where, &is_kept, err))
        return evaluator_condemn(evaluator, row, err);
    if (!is_kept) {
        if (!evaluator_check_record(evaluator, row, err))
            return OPERATOR_BAD;
        *is_filtered = true;
        row_filter_out(row, input_is_side(row->origin.input) ? JOB_FILTERED_TOMBSTONE
                                                             : self->job->output.on_filtered);
        return OPERATOR_DONE;
    }
    if (step->settings->compute.count == 0)
        return OPERATOR_DONE;
    if (!compute_fields(evaluator, step, result, err))
        return evaluator_condemn(evaluator, row, err);
    if (self->is_for_output)
        row_set_share(row, self->plan->computed_share, self->plan->computed,
                      aw_buffer_bytes(result));
    else
        put_before_record(row, result);
    return OPERATOR_DONE;
}

static enum operator_result process(struct stream_operator *base, struct row *rows, size_t *count,
                                    struct aw_error *err)
{
    struct compute *self = (struct compute *)base;
    bool are_filtered[BATCH_ROWS] = {0};
    enum operator_result result = OPERATOR_DONE;
    size_t ready = 0;
    while (ready < *count && (result = apply(self, &rows[ready], &self->results[ready],
                                             &are_filtered[ready], err)) == OPERATOR_DONE)
        ready++;
    result = operator_forward(base, rows, ready, result, count, err);
    for (size_t i = 0; i < *count; i++)
        rows[i].origin.input->metrics.records_filtered += are_filtered[i];
    return result;
}

static void destroy(struct stream_operator *base)
{
    struct compute *self = (struct compute *)base;
    for (size_t i = 0; i < BATCH_ROWS; i++)
        aw_buffer_free(&self->results[i]);
    evaluator_free(&self->evaluator);
    free(self);
}

static struct stream_operator *create(const struct job *job, bool is_for_output)
{
    struct compute *self = aw_allocate(1, sizeof *self);
    self->base =
        (struct stream_operator){.bind = bind_plan, .process = process, .destroy = destroy};
    self->job = job;
    self->is_for_output = is_for_output;
    evaluator_init(&self->evaluator);
    return &self->base;
}

struct stream_operator *compute_create_for_inputs(const struct job *job)
{
    return create(job, false);
}

struct stream_operator *compute_create_for_output(const struct job *job)
{
    return create(job, true);
}
