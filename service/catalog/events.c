#include "service/catalog/events.h"

#include "lib/reconcile/folded_names.h"
#include "lib/reconcile/optional_top.h"
#include "service/catalog/built_key.h"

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

/* An input without `unwrap` has events with no fields, so any path is null in it. */
static struct aw_reconcile_input describe_events(struct aw_arena *arena,
                                                 const struct aw_reconcile_input *rows,
                                                 const struct input_events *events)
{
    static const struct aw_type nothing = {.kind = AW_RECORD, .name = "Envelope"};
    struct aw_writer *writers = aw_arena_allocate(arena, rows->writer_count, sizeof *writers);
    for (size_t i = 0; i < rows->writer_count; i++) {
        writers[i] = rows->writers[i];
        writers[i].schema = events->envelopes != NULL ? events->envelopes[i].schema : &nothing;
    }
    struct aw_rename *aliases = aw_arena_allocate(arena, rows->alias_count, sizeof *aliases);
    for (size_t i = 0; i < rows->alias_count; i++) {
        aliases[i].path = aw_arena_printf(arena, "after.%s", rows->aliases[i].path);
        aliases[i].name = rows->aliases[i].name;
    }
    return (struct aw_reconcile_input){.topic = rows->topic,
                                       .setting = rows->setting,
                                       .pattern = rows->pattern,
                                       .aliases = aliases,
                                       .alias_count = rows->alias_count,
                                       .writers = writers,
                                       .writer_count = rows->writer_count};
}

bool events_fold(struct scopes *scopes, const struct input_events *inputs,
                 const struct aw_reconcile_request *request, struct aw_error *err)
{
    struct aw_arena *arena = scopes->arena;
    size_t count = request->input_count;
    scopes->placeholders = aw_arena_allocate(arena, count, sizeof *scopes->placeholders);
    bool unwraps = false;
    for (size_t i = 0; i < count; i++) {
        scopes->placeholders[i] = (const char *)inputs[i].placeholder.text.data;
        unwraps |= inputs[i].envelopes != NULL;
    }
    if (!unwraps)
        return true;
    struct aw_reconcile_input *events = aw_arena_allocate(arena, count, sizeof *events);
    for (size_t i = 0; i < count; i++)
        events[i] = describe_events(arena, &request->inputs[i], &inputs[i]);
    const struct aw_reconcile_request folding = {
        .inputs = events, .input_count = count, .on_conflict = request->on_conflict};
    return aw_fold_inputs(arena, &folding, &scopes->folded[AW_EXPR_EVENT], err);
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
    events->is_written = aw_arena_allocate(arena, events->envelope.row->count, sizeof(bool));
    events->is_matched = aw_arena_allocate(arena, events->envelope.row->count, sizeof(bool));
    return events;
}

/* Whether the mapping picks among the row's fields, which may follow computed ones. If not, it
 * takes the row as one value. */
static bool picks_columns(const struct aw_type *row, const struct aw_mapping *mapping)
{
    const struct aw_type *from = mapping->from;
    return mapping->kind == AW_MAPPING_RECORD && from->count >= row->count && row->count > 0 &&
           from->fields[from->count - 1].type == row->fields[row->count - 1].type;
}

static int column_of(const struct aw_type *row, const struct aw_mapping *mapping, size_t child)
{
    int place = mapping->sources[child] - (int)(mapping->from->count - row->count);
    return mapping->children[child] != NULL && place >= 0 ? place : AW_NO_SOURCE;
}

static void note_column(struct catalog_events *events, size_t place, bool *flags)
{
    events->columns.is_used[place] = flags[place] = true;
    events->needs_last_row |= aw_placeholder_fits(events->columns.type->fields[place].type);
}

static void note_columns(struct catalog_events *events, const struct aw_mapping *mapping,
                         bool *flags)
{
    const struct aw_type *row = events->columns.type;
    while (mapping->kind == AW_MAPPING_BRANCH || mapping->kind == AW_MAPPING_CHAIN)
        mapping = mapping->children[0];
    if (mapping->kind == AW_MAPPING_CONSTANT || mapping->from->kind != AW_RECORD)
        return;
    bool picks = picks_columns(row, mapping);
    for (size_t i = 0; i < (picks ? mapping->count : row->count); i++) {
        int place = picks ? column_of(row, mapping, i) : (int)i;
        if (place != AW_NO_SOURCE)
            note_column(events, (size_t)place, flags);
    }
}

void events_note_written(struct catalog_events *events, const struct aw_mapping *mapping)
{
    note_columns(events, mapping, events->is_written);
}

void events_note_matched(struct catalog_events *events, const struct aw_mapping *mapping)
{
    note_columns(events, mapping, events->is_matched);
}

static void note_source(struct catalog_events *events, const struct scope_source *source,
                        const struct aw_mapping *mapping, struct aw_arena *arena)
{
    /* Once a side's row is stored, nothing tells an expression of its placeholders. */
    note_columns(events, mapping, source->share > 0 ? events->is_written : events->columns.is_used);
    const struct aw_type *row = events->columns.type;
    int *places = aw_arena_allocate(arena, source->count, sizeof *places);
    for (size_t i = 0; i < source->count; i++)
        places[i] = picks_columns(row, mapping) ? column_of(row, mapping, i) : AW_NO_SOURCE;
    events->read_columns[source->number] = places;
}

bool events_compile_scopes(struct catalog_events *events, const struct scopes *scopes,
                           struct scope_writer row, const struct aw_program **programs,
                           struct aw_error *err)
{
    struct aw_arena *arena = scopes->arena;
    struct scope_writer event = {.root = AW_EXPR_EVENT, .input = row.input, .writer = row.writer};
    if (!scopes_compile(scopes, row, programs, err) ||
        !scopes_compile(scopes, event, programs, err))
        return false;
    events->projections = programs;
    events->read_columns =
        aw_arena_allocate(arena, scopes->source_count, sizeof *events->read_columns);
    for (size_t i = 0; i < scopes->count; i++) {
        for (size_t s = 0; s < scopes->items[i]->source_count; s++) {
            const struct scope_source *source = &scopes->items[i]->sources[s];
            const struct aw_mapping *mapping = scope_projection(scopes->items[i], source, row);
            if (mapping != NULL)
                note_source(events, source, mapping, arena);
        }
    }
    return true;
}

void events_warn_of_key(struct warnings *warnings, const struct job *job,
                        const struct key_readings *keys, bool reads_sides, struct aw_arena *arena)
{
    for (size_t i = 0; job->enrich.emit != JOB_EMIT_CHANGES && i < keys->count; i++) {
        const struct job_input *input = keys->topics[i].settings;
        if (input->role != JOB_INPUT || input->unwrap == JOB_UNWRAP_NONE)
            continue;
        const char *topic = input->topic != NULL ? input->topic : input->pattern;
        bool reads_before = input->replica_identity == JOB_IDENTITY_FULL;
        if (reads_before && reads_sides)
            warnings_add(warnings, arena, "keys",
                         aw_arena_printf(arena,
                                         "output.key reads a side, so each update in %s is a bad "
                                         "record: the key that its row had before is unknown\n"
                                         "  build the key from the input's own fields, or use "
                                         "`emit: changes`",
                                         topic));
        if (reads_before || !keys->keys[i].recipe->needs_more_than_key)
            continue;
        const char *remedy = input->key_format == JOB_KEY_BYTES
                                 ? "set `key_format: avro` if the key has those fields"
                                 : "build it from the key's fields";
        warnings_add(
            warnings, arena, "keys",
            aw_arena_printf(
                arena,
                "output.key needs more than the record key of %s, so a delete may be a bad "
                "record, and a row whose key changes stays under the old one\n"
                "  %s, or give the table REPLICA IDENTITY FULL and set "
                "%s.replica_identity to `full`",
                topic, remedy, input->setting));
    }
}
