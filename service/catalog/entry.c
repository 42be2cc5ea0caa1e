#include "service/catalog/entry.h"

#include "lib/reconcile/fixed_key.h"
#include "lib/reconcile/optional_top.h"
#include "service/catalog/collected.h"

static const struct aw_mapping *map_item(struct draft *draft, size_t input, size_t writer,
                                         const struct aw_mapping *written,
                                         struct catalog_events *events)
{
    struct aw_collection collection =
        collected_describe(&draft->parts[CATALOG_VALUE].reconciled, input, &draft->scopes);
    const struct aw_mapping *item = aw_collection_item(&collection, &draft->arena, writer, written);
    for (size_t i = 0; events != NULL && i < collection.value_count; i++)
        events_note_written(events, item->children[1 + i]);
    return item;
}

static const struct aw_program *compile_mapping(struct draft *draft, size_t input, size_t writer,
                                                struct catalog_events *events, struct aw_error *err)
{
    const struct aw_mapping *mapping = aw_reconciled_mapping(
        &draft->arena, &draft->parts[CATALOG_VALUE].reconciled, input, writer, err);
    if (mapping != NULL && draft->inputs[input].settings->collects)
        mapping = map_item(draft, input, writer, mapping, events);
    return mapping != NULL ? aw_program_compile(&draft->arena, mapping, err) : NULL;
}

static bool has_sides(const struct draft *draft)
{
    return job_has_sides(draft->job);
}

static bool compile_for_expressions(struct draft *draft, size_t input, size_t writer,
                                    struct catalog_entry *entry, struct aw_error *err)
{
    struct aw_arena *arena = &draft->arena;
    const struct draft_part *part = &draft->parts[CATALOG_VALUE];
    const struct aw_type *schema = part->request.inputs[input].writers[writer].schema;
    entry->step = draft->steps.inputs[input];
    entry->schema_name = aw_bytes_of_text(aw_type_branch_name(schema));
    entry->is_bare_bytes = schema->kind == AW_BYTES;
    entry->projections =
        aw_arena_allocate(arena, draft->scopes.source_count, sizeof *entry->projections);
    entry->check = aw_program_compile(arena, aw_empty_projection(arena, schema), err);
    struct scope_writer own = {.root = AW_EXPR_ROW,
                               .input = input,
                               .writer = writer,
                               .share = part->reconciled.shares[input]};
    if (entry->check == NULL)
        return false;
    if (entry->events == NULL)
        return scopes_compile(&draft->scopes, own, entry->projections, err);
    entry->schema_name = aw_bytes_of_text(entry->events->envelope.schema->name);
    return events_compile_scopes(entry->events, &draft->scopes, own, entry->projections, err);
}

static struct catalog_events *compile_events(struct draft *draft, size_t input, size_t writer,
                                             struct aw_error *err)
{
    struct aw_arena *arena = &draft->arena;
    const struct aw_reconciled *reconciled = &draft->parts[CATALOG_VALUE].reconciled;
    const struct aw_mapping *mapping = aw_reconciled_mapping(arena, reconciled, input, writer, err);
    struct catalog_events *events =
        mapping != NULL ? events_compile(arena, reconciled, draft->events, input, writer, err)
                        : NULL;
    if (events != NULL)
        events_note_written(events, mapping);
    return events;
}

static bool compile_value(struct draft *draft, size_t input, size_t writer,
                          struct catalog_entry *entry, struct aw_error *err)
{
    const struct draft_part *part = &draft->parts[CATALOG_VALUE];
    const struct aw_type *whole = part->versions[input][writer].schema->type;
    const struct aw_type *read = part->request.inputs[input].writers[writer].schema;
    entry->optional_top = read != whole && aw_optional_record(whole) != NULL ? whole : NULL;
    if (draft->events[input].envelopes != NULL) {
        entry->events = compile_events(draft, input, writer, err);
        if (entry->events == NULL)
            return false;
    }
    if (job_has_expressions(draft->job) &&
        !compile_for_expressions(draft, input, writer, entry, err))
        return false;
    if (has_sides(draft)) {
        entry->match_programs =
            matches_compile(&draft->matches, input, writer, entry->events, &draft->arena, err);
        if (entry->match_programs == NULL)
            return false;
    }
    entry->program = compile_mapping(draft, input, writer, entry->events, err);
    return entry->program != NULL;
}

static bool compile_key(struct draft *draft, size_t input, size_t writer,
                        struct catalog_entry *entry, struct aw_error *err)
{
    entry->projections = key_readings_project_version(&draft->scopes, input, writer, err);
    if (entry->projections == NULL)
        return false;
    entry->read_program = key_readings_compile(&draft->keys, input, writer, &draft->arena, err);
    size_t place = draft->key_places != NULL ? draft->key_places[input] : SIZE_MAX;
    if (entry->read_program == NULL || place == SIZE_MAX) {
        entry->program = entry->read_program;
        return entry->program != NULL;
    }
    const struct aw_mapping *mapping = aw_written_key_mapping(
        &draft->arena, &draft->parts[CATALOG_KEY].reconciled, place, writer, err);
    entry->program = mapping != NULL ? aw_program_compile(&draft->arena, mapping, err) : NULL;
    return entry->program != NULL;
}

bool entry_compile(struct draft *draft, enum catalog_part part, size_t input, size_t writer,
                   struct catalog_entry *entry, struct aw_error *err)
{
    return part == CATALOG_VALUE ? compile_value(draft, input, writer, entry, err)
                                 : compile_key(draft, input, writer, entry, err);
}
