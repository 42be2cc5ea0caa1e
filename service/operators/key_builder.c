#include "service/operators/key_builder.h"

#include "lib/avro/binary.h"
#include "lib/reconcile/stand_in.h"

struct span {
    size_t start;
    size_t end;
    bool is_null;
};

void key_builder_init(struct key_builder *builder)
{
    *builder = (struct key_builder){0};
    evaluator_init(&builder->evaluator);
}

void key_builder_free(struct key_builder *builder)
{
    evaluator_free(&builder->evaluator);
    aw_buffer_free(&builder->parts);
    aw_buffer_free(&builder->shares);
    aw_buffer_free(&builder->entries);
    aw_buffer_free(&builder->event_bytes);
    aw_buffer_free(&builder->own_share);
    aw_buffer_free(&builder->record_key);
    aw_buffer_free(&builder->stand_ins);
    aw_buffer_free(&builder->stand_in_ends);
    for (size_t i = 0; i < AW_COUNT_OF(builder->results); i++) {
        aw_buffer_free(&builder->results[i].bytes);
        aw_buffer_free(&builder->results[i].spans);
    }
}

/* Empty, but not absent. */
static void begin(struct aw_buffer *buffer)
{
    buffer->size = 0;
    (void)aw_buffer_reserve(buffer, 1);
}

static enum operator_result write_text(struct key_builder *builder, struct key_outcome *outcome,
                                       struct aw_error *err)
{
    struct evaluator *evaluator = &builder->evaluator;
    const struct checked_expr *part = builder->plan->built_key->own.exprs[0];
    enum aw_expr_result result = aw_expr_format(part->program, evaluator_bind(evaluator, part),
                                                evaluator->expressions, outcome->room, err);
    if (result == AW_EXPR_VALUE)
        outcome->key = aw_buffer_bytes(outcome->room);
    else if (result == AW_EXPR_NULL)
        outcome->null_part = part->expr;
    return result != AW_EXPR_FAILED ? OPERATOR_DONE : OPERATOR_BAD;
}

static enum operator_result write_record(struct key_builder *builder, bool allows_null,
                                         struct key_outcome *outcome, struct aw_error *err)
{
    const struct catalog_plan *plan = builder->plan;
    const struct built_key *key = plan->built_key;
    struct aw_buffer *parts = &builder->parts;
    begin(parts);
    for (size_t i = 0; i < key->own.count; i++) {
        size_t start = parts->size;
        enum aw_expr_result result =
            evaluator_encode(&builder->evaluator, key->own.exprs[i], parts, err);
        if (AW_LIKELY(result == AW_EXPR_VALUE))
            continue;
        if (result == AW_EXPR_FAILED)
            return OPERATOR_BAD;
        if (outcome->null_part == NULL)
            outcome->null_part = key->own.exprs[i]->expr;
        bool has_no_null =
            parts->size == start && aw_expr_type(key->own.exprs[i]->program)->kind != AW_NULL;
        if (!allows_null || has_no_null)
            return OPERATOR_DONE;
    }
    aw_frame_write_prefix(plan->key_id, outcome->room);
    if (AW_UNLIKELY(!aw_program_run(key->entry.program, aw_buffer_bytes(parts),
                                    builder->evaluator.programs, outcome->room, err))) {
        aw_error_prefix(err, "output.key");
        return OPERATOR_BAD;
    }
    outcome->key = aw_buffer_bytes(outcome->room);
    return catalog_check_first(plan, &key->entry, CATALOG_KEY, outcome->key, err) ? OPERATOR_DONE
                                                                                  : OPERATOR_FAILED;
}

/* From the values that the evaluator has loaded. */
static enum operator_result write_key(struct key_builder *builder, bool allows_null,
                                      struct key_outcome *outcome, struct aw_error *err)
{
    *outcome = (struct key_outcome){.room = outcome->room};
    begin(outcome->room);
    return builder->plan->built_key->is_record ? write_record(builder, allows_null, outcome, err)
                                               : write_text(builder, outcome, err);
}

enum operator_result key_builder_of_row(struct key_builder *builder, const struct row *row,
                                        struct key_outcome *outcome, struct aw_error *err)
{
    enum operator_result result =
        evaluator_load(&builder->evaluator, builder->plan->built_key->own.scope, row, err);
    return result == OPERATOR_DONE ? write_key(builder, true, outcome, err) : result;
}

static struct aw_bytes result_of(const struct key_results *results, size_t index)
{
    struct span span = ((const struct span *)(const void *)results->spans.data)[index];
    return span.is_null
               ? (struct aw_bytes){0}
               : (struct aw_bytes){results->bytes.data + span.start, span.end - span.start};
}

static bool run_stand_in(struct key_builder *builder, const struct key_stand_in *stand_in,
                         struct aw_bytes record_key, struct aw_error *err)
{
    struct aw_bytes from = stand_in->kind == STAND_IN_KEY ? record_key : aw_bytes_of_text("");
    if (stand_in->kind == STAND_IN_COMPUTED)
        from = result_of(&builder->results[stand_in->stage], stand_in->computed);
    if (from.data != NULL)
        return aw_program_run(stand_in->program, from, builder->evaluator.programs,
                              &builder->stand_ins, err);
    if (stand_in->kind == STAND_IN_COMPUTED)
        aw_buffer_append_byte(&builder->stand_ins, 0);
    return true;
}

/* Loads what the row's shares have, and then puts the stand-ins in their places. */
static enum operator_result load(struct key_builder *builder, const struct key_stage *stage,
                                 const struct row *row, struct aw_bytes record_key,
                                 struct aw_error *err)
{
    enum operator_result result = evaluator_load(&builder->evaluator, stage->scope, row, err);
    if (result != OPERATOR_DONE)
        return result;
    size_t *ends =
        (void *)aw_buffer_reserve(&builder->stand_in_ends, stage->stand_in_count * sizeof *ends);
    begin(&builder->stand_ins);
    for (size_t i = 0; i < stage->stand_in_count; i++) {
        if (!run_stand_in(builder, &stage->stand_ins[i], record_key, err))
            return OPERATOR_BAD;
        ends[i] = builder->stand_ins.size;
    }
    for (size_t i = 0, start = 0; i < stage->stand_in_count; start = ends[i++]) {
        const uint8_t *flag = builder->stand_ins.data + start;
        if (ends[i] > start)
            evaluator_replace(&builder->evaluator, stage->stand_ins[i].place,
                              *flag != 0 ? (struct aw_bytes){flag + 1, ends[i] - start - 1}
                                         : (struct aw_bytes){0});
    }
    return OPERATOR_DONE;
}

static enum operator_result compute(struct key_builder *builder, const struct key_stage *stage,
                                    struct key_results *results, const struct row *row,
                                    struct aw_bytes record_key, struct aw_error *err)
{
    enum operator_result loaded =
        stage->scope != NULL ? load(builder, stage, row, record_key, err) : OPERATOR_DONE;
    struct span *spans = (void *)aw_buffer_reserve(&results->spans, stage->count * sizeof *spans);
    begin(&results->bytes);
    for (size_t i = 0; loaded == OPERATOR_DONE && i < stage->count; i++) {
        size_t start = results->bytes.size;
        enum aw_expr_result result =
            stage->exprs[i] != NULL
                ? evaluator_encode(&builder->evaluator, stage->exprs[i], &results->bytes, err)
                : AW_EXPR_NULL;
        if (result == AW_EXPR_FAILED)
            return OPERATOR_BAD;
        spans[i] = (struct span){start, results->bytes.size, result == AW_EXPR_NULL};
    }
    return loaded;
}

/* The row's programs expect all of its input's computed values before its own. */
static void put_computed_first(struct key_builder *builder, const struct key_recipe *recipe,
                               struct row *row)
{
    struct aw_buffer *share = &builder->own_share;
    struct aw_bytes own = row->shares[0].record;
    share->size = 0;
    for (size_t i = 0; i < recipe->stages[KEY_STAGE_INPUT].count; i++) {
        struct aw_bytes result = result_of(&builder->results[KEY_STAGE_INPUT], i);
        if (result.data != NULL)
            aw_buffer_append(share, result.data, result.size);
        else
            aw_write_any_value(aw_expr_type(recipe->step->computed[i]->program), share);
    }
    if (row->entries[0]->is_bare_bytes)
        aw_write_long((int64_t)own.size, share);
    row->computed_size = share->size;
    aw_buffer_append(share, own.data, own.size);
    row->shares[0].record = aw_buffer_bytes(share);
}

/* The key of `before` is that of an event which had it as `after`. Without it, a delete's `before`
 * may be made up, so the key must not see it. */
static struct change_event *event_for_key(struct key_builder *builder,
                                          const struct key_recipe *recipe, const struct row *row,
                                          struct row_value value)
{
    bool is_before = value.entry != NULL && row->before.entry != NULL &&
                     value.bytes.data == row->before.bytes.data;
    if (row->event == NULL || (value.entry != NULL && !is_before))
        return row->event;
    struct change_event *event = &builder->event;
    *event = *row->event;
    event->unavailable = is_before ? event->unavailable_before : NULL;
    struct aw_row_image known = is_before ? event->change.before : (struct aw_row_image){0};
    return !recipe->reads_event ||
                   aw_envelope_replace_rows(&event->schema->envelope, &event->change, known, known,
                                            &builder->event_bytes)
               ? event
               : NULL;
}

static struct row copy_row(struct key_builder *builder, const struct row *row,
                           struct row_value value, bool keeps_sides)
{
    const struct catalog_plan *plan = builder->plan;
    size_t count = plan->built_key->share_count;
    struct row copy = *row;
    copy.shares = (void *)aw_buffer_reserve(&builder->shares, count * sizeof *copy.shares);
    copy.entries = (void *)aw_buffer_reserve(&builder->entries, count * sizeof *copy.entries);
    copy.computed_size = 0;
    row_set_share(&copy, 0, value.entry, value.bytes);
    for (size_t i = 1; i < count; i++) {
        bool is_kept = keeps_sides && i <= plan->built_key->side_count;
        row_set_share(&copy, i, is_kept ? row->entries[i] : NULL, row->shares[i].record);
    }
    return copy;
}

enum operator_result key_builder_of_value(struct key_builder *builder, const struct row *row,
                                          struct row_value value, bool keeps_sides,
                                          struct key_outcome *outcome, struct aw_error *err)
{
    const struct catalog_key *reading = record_key_reading(row);
    if (AW_UNLIKELY(reading == NULL))
        return OPERATOR_NOT_YET;
    const struct key_recipe *recipe = reading->recipe;
    const struct key_stage *stages = recipe->stages;
    struct row copy = copy_row(builder, row, value, keeps_sides);
    copy.event = event_for_key(builder, recipe, row, value);
    struct aw_bytes key = {0};
    enum operator_result result = OPERATOR_DONE;
    /* A key of a newer version may have a field that the key needs, and reading it says so. */
    bool is_avro = row->origin.input->settings->key_format == JOB_KEY_AVRO;
    if (value.entry == NULL &&
        (recipe->reads_record_key || (is_avro && recipe->needs_more_than_key)))
        result = record_key_value(&builder->evaluator.keys, row, &builder->record_key, &key, err);
    for (size_t i = 0; i < KEY_STAGE_KEY && result == OPERATOR_DONE; i++) {
        result = compute(builder, &stages[i], &builder->results[i], &copy, key, err);
        if (i == KEY_STAGE_INPUT && result == OPERATOR_DONE && value.entry != NULL &&
            stages[i].count > 0)
            put_computed_first(builder, recipe, &copy);
    }
    if (result == OPERATOR_DONE)
        result = load(builder, &stages[KEY_STAGE_KEY], &copy, key, err);
    return result == OPERATOR_DONE ? write_key(builder, value.entry != NULL, outcome, err) : result;
}
