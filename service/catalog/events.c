#include "service/catalog/events.h"

#include "lib/reconcile/folded_names.h"
#include "lib/reconcile/optional_top.h"

static bool refuse(const struct aw_reconcile_input *input, const struct aw_writer *writer,
                   struct aw_error *err)
{
    aw_error_prefix(err, "%s.unwrap: version %d of subject %s is not a Debezium envelope",
                    input->setting, writer->version, writer->subject);
    aw_error_advise(err,
                    "remove `unwrap` if %s holds plain rows, as it does after the connector's "
                    "ExtractNewRecordState",
                    input->topic);
    return false;
}

static bool unwrap_input(struct aw_arena *arena, struct aw_reconcile_input *input,
                         struct input_events *events, struct aw_error *err)
{
    struct aw_envelope *envelopes =
        aw_arena_allocate(arena, input->writer_count, sizeof *envelopes);
    struct aw_writer *rows = aw_arena_allocate(arena, input->writer_count, sizeof *rows);
    for (size_t i = 0; i < input->writer_count; i++) {
        rows[i] = input->writers[i];
        const struct aw_type *optional = aw_optional_record(rows[i].schema);
        if (!aw_envelope_recognize(arena, optional != NULL ? optional : rows[i].schema,
                                   &envelopes[i], err))
            return refuse(input, &rows[i], err);
        rows[i].schema = envelopes[i].row;
    }
    input->writers = rows;
    events->envelopes = envelopes;
    return true;
}

const struct input_events *events_unwrap(struct aw_arena *arena, const struct catalog_topic *topics,
                                         struct aw_reconcile_request *request, struct aw_error *err)
{
    struct input_events *events = aw_arena_allocate(arena, request->input_count, sizeof *events);
    struct aw_reconcile_input *inputs =
        aw_arena_allocate(arena, request->input_count, sizeof *inputs);
    for (size_t i = 0; i < request->input_count; i++) {
        inputs[i] = request->inputs[i];
        if (topics[i].settings->unwrap == JOB_UNWRAP_NONE)
            continue;
        events[i].placeholder = aw_placeholder_make(arena, topics[i].settings->placeholder);
        if (!unwrap_input(arena, &inputs[i], &events[i], err))
            return NULL;
    }
    request->inputs = inputs;
    return events;
}

struct catalog_events *events_compile(struct aw_arena *arena,
                                      const struct aw_reconciled *reconciled,
                                      const struct input_events *inputs, size_t input,
                                      size_t writer, struct aw_error *err)
{
    const char **names = aw_reconciled_folded_names(arena, reconciled, input, writer, err);
    if (names == NULL)
        return NULL;
    struct catalog_events *events = aw_arena_allocate(arena, 1, sizeof *events);
    events->envelope = inputs[input].envelopes[writer];
    events->columns =
        aw_columns_make(arena, events->envelope.row, names, &inputs[input].placeholder);
    return events;
}

static void note_column(struct catalog_events *events, size_t place, bool writes)
{
    struct aw_columns *columns = &events->columns;
    columns->is_used[place] = true;
    columns->is_written[place] |= writes;
    events->needs_last_row |= aw_placeholder_fits(columns->type->fields[place].type);
}

void events_note_use(struct catalog_events *events, const struct aw_mapping *mapping, bool writes)
{
    while (mapping->kind == AW_MAPPING_BRANCH || mapping->kind == AW_MAPPING_CHAIN)
        mapping = mapping->children[0];
    size_t column_count = events->columns.type->count;
    if (mapping->kind == AW_MAPPING_COPY || mapping->kind == AW_MAPPING_CONVERT) {
        for (size_t i = 0; i < column_count; i++)
            note_column(events, i, writes);
    }
    for (size_t i = 0; mapping->kind == AW_MAPPING_RECORD && i < mapping->count; i++) {
        if (mapping->children[i] != NULL && (size_t)mapping->sources[i] < column_count)
            note_column(events, (size_t)mapping->sources[i], writes);
    }
}
