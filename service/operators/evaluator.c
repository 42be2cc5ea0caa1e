#include "service/operators/evaluator.h"

#include <stdlib.h>

#include "lib/base/memory.h"
#include "service/operators/change_event.h"

static struct aw_bytes find_header(const void *headers, const char *name)
{
    return headers_last(*(const struct headers *)headers, name);
}

void evaluator_init(struct evaluator *evaluator)
{
    *evaluator = (struct evaluator){.programs = aw_workspace_create(),
                                    .expressions = aw_expr_workspace_create(),
                                    .record.header = find_header};
}

void evaluator_free(struct evaluator *evaluator)
{
    for (size_t i = 0; i < evaluator->source_capacity; i++) {
        aw_buffer_free(&evaluator->sources[i].bytes);
        aw_buffer_free(&evaluator->sources[i].values);
    }
    free(evaluator->sources);
    aw_buffer_free(&evaluator->arguments);
    aw_buffer_free(&evaluator->scratch);
    key_reader_free(&evaluator->keys);
    aw_expr_workspace_destroy(evaluator->expressions);
    aw_workspace_destroy(evaluator->programs);
}

AW_RARE static void add_sources(struct evaluator *evaluator, size_t count)
{
    evaluator->sources = aw_reallocate(evaluator->sources, count, sizeof *evaluator->sources);
    while (evaluator->source_capacity < count)
        evaluator->sources[evaluator->source_capacity++] = (struct loaded_source){0};
}

/* The bytes that a source reads, and its program for them; no program if the row has none. */
static struct aw_share locate(const struct scope *scope, const struct scope_source *source,
                              const struct row *row)
{
    const struct change_event *event = row->event;
    if (source->root == AW_EXPR_EVENT)
        return event != NULL ? (struct aw_share){event->schema->projections[source->number],
                                                 event->change.whole}
                             : (struct aw_share){0};
    const struct catalog_entry *entry = row->entries[source->share];
    if (entry == NULL)
        return (struct aw_share){0};
    return (struct aw_share){entry->projections[source->number],
                             scope->row != NULL ? row->shares[source->share].record
                                                : row_own_value(row)};
}

static bool load_source(struct evaluator *evaluator, const struct scope_source *source,
                        struct aw_share share, struct loaded_source *loaded, struct aw_error *err)
{
    size_t size = source->count * sizeof(struct aw_expr_argument);
    struct aw_expr_argument *values = (void *)aw_buffer_reserve(&loaded->values, size);
    if (share.program == NULL) {
        memset(values, 0, size);
        return true;
    }
    loaded->bytes.size = 0;
    return aw_program_run(share.program, share.record, evaluator->programs, &loaded->bytes, err) &&
           aw_expr_split(source->types, source->count, aw_buffer_bytes(&loaded->bytes), values,
                         err);
}

static enum operator_result load_key(struct evaluator *evaluator, const struct scope_source *source,
                                     const struct row *row, struct loaded_source *loaded,
                                     struct aw_error *err)
{
    const struct aw_program *const *projections = NULL;
    struct aw_share key = {0};
    enum operator_result result =
        record_key_open(&evaluator->keys, row, &projections, &key.record, err);
    if (result != OPERATOR_DONE)
        return result;
    key.program = projections != NULL ? projections[source->number] : NULL;
    if (load_source(evaluator, source, key, loaded, err))
        return OPERATOR_DONE;
    aw_error_prefix(err, "its key");
    return OPERATOR_BAD;
}

enum operator_result evaluator_load(struct evaluator *evaluator, const struct scope *scope,
                                    const struct row *row, struct aw_error *err)
{
    if (AW_UNLIKELY(scope->source_count > evaluator->source_capacity))
        add_sources(evaluator, scope->source_count);
    for (size_t i = 0; i < scope->source_count; i++) {
        const struct scope_source *source = &scope->sources[i];
        if (source->root == AW_EXPR_KEY) {
            enum operator_result result =
                load_key(evaluator, source, row, &evaluator->sources[i], err);
            if (AW_UNLIKELY(result != OPERATOR_DONE))
                return result;
            continue;
        }
        if (!load_source(evaluator, source, locate(scope, source, row), &evaluator->sources[i],
                         err))
            return OPERATOR_BAD;
        if (row->event != NULL)
            change_event_mark(row->event, source, (void *)evaluator->sources[i].values.data);
    }
    struct aw_expr_record *record = &evaluator->record;
    record->op = row->event != NULL ? row->event->change.op : (struct aw_bytes){0};
    record->topic = aw_bytes_of_text(row->origin.input->topic);
    record->schema = row->entries[0] != NULL ? row->entries[0]->schema_name : (struct aw_bytes){0};
    record->partition = row->origin.partition;
    record->offset = row->origin.offset;
    record->timestamp_ms = row->record->timestamp_ms;
    record->headers = &row->headers;
    return OPERATOR_DONE;
}

const struct aw_expr_record *evaluator_bind(struct evaluator *evaluator,
                                            const struct checked_expr *checked)
{
    const struct aw_expr *expr = checked->expr;
    struct aw_expr_argument *arguments =
        (void *)aw_buffer_reserve(&evaluator->arguments, expr->reference_count * sizeof *arguments);
    for (size_t i = 0; i < expr->reference_count; i++) {
        if (expr->references[i].root > AW_EXPR_EVENT)
            continue;
        struct scope_place place = checked->places[i];
        const struct aw_expr_argument *values =
            (const void *)evaluator->sources[place.source].values.data;
        arguments[i] = values[place.value];
    }
    evaluator->record.arguments = arguments;
    return &evaluator->record;
}

bool evaluator_check_record(struct evaluator *evaluator, const struct row *row,
                            struct aw_error *err)
{
    evaluator->scratch.size = 0;
    /* Unwrapping has checked all of an event. */
    return row->entries[0] == NULL || row->event != NULL ||
           aw_program_run(row->entries[0]->check, row_own_value(row), evaluator->programs,
                          &evaluator->scratch, err);
}

enum operator_result evaluator_condemn(struct evaluator *evaluator, const struct row *row,
                                       struct aw_error *err)
{
    struct aw_error malformed;
    if (!evaluator_check_record(evaluator, row, &malformed))
        *err = malformed;
    return OPERATOR_BAD;
}
