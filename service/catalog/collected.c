#include "service/catalog/collected.h"

static bool reads_collection(const struct scope_source *source,
                             const struct aw_collection *collection)
{
    return source->values->is_collected &&
           source->share == collection->reconciled->shares[collection->input];
}

struct aw_collection collected_describe(const struct aw_reconciled *reconciled, size_t input,
                                        const struct scopes *scopes)
{
    struct aw_collection collection = {.reconciled = reconciled, .input = input};
    for (size_t i = 0; i < scopes->count; i++) {
        for (size_t s = 0; s < scopes->items[i]->source_count; s++) {
            const struct scope_source *source = &scopes->items[i]->sources[s];
            for (size_t v = 0; reads_collection(source, &collection) && v < source->count; v++)
                aw_collection_add(&collection, scopes->arena, &source->values[v]);
        }
    }
    return collection;
}

static bool compile_projections(const struct aw_collection *collection, const struct scopes *scopes,
                                const struct aw_program **programs, struct aw_error *err)
{
    struct aw_arena *arena = scopes->arena;
    for (size_t i = 0; i < scopes->count; i++) {
        for (size_t s = 0; s < scopes->items[i]->source_count; s++) {
            const struct scope_source *source = &scopes->items[i]->sources[s];
            if (!reads_collection(source, collection))
                continue;
            programs[source->number] = aw_program_compile(
                arena, aw_collection_projection(collection, arena, source->values, source->count),
                err);
            if (programs[source->number] == NULL)
                return false;
        }
    }
    return true;
}

const struct catalog_collected *collected_compile(const struct aw_reconciled *reconciled,
                                                  const struct catalog_topic *inputs,
                                                  size_t input_count, const struct scopes *scopes,
                                                  struct aw_error *err)
{
    struct aw_arena *arena = scopes->arena;
    struct catalog_collected *sides =
        aw_arena_allocate(arena, reconciled->share_count, sizeof *sides);
    for (size_t i = 0; i < input_count; i++) {
        if (!inputs[i].settings->collects)
            continue;
        struct aw_collection collection = collected_describe(reconciled, i, scopes);
        struct catalog_collected *side = &sides[reconciled->shares[i] - 1];
        side->must_fit = aw_collection_is_written(&collection) && collection.value_count == 0 &&
                         scopes->job->output.step.where == NULL;
        side->entry.program =
            aw_program_compile(arena, aw_collection_mapping(&collection, arena), err);
        side->entry.projections =
            aw_arena_allocate(arena, scopes->source_count, sizeof *side->entry.projections);
        if (side->entry.program == NULL ||
            !compile_projections(&collection, scopes, side->entry.projections, err))
            return NULL;
    }
    return sides;
}

static const struct aw_expr_program *order_of_type(struct aw_arena *arena,
                                                   const struct aw_type *type)
{
    struct aw_error no_order;
    const struct aw_expr *expr =
        aw_expr_parse(arena, "its key", aw_bytes_of_text("part"), &no_order);
    struct aw_expr_binding *binding = aw_arena_allocate(arena, 1, sizeof *binding);
    struct aw_expr_scope *scope = aw_arena_allocate(arena, 1, sizeof *scope);
    binding->type = type;
    scope->bindings = binding;
    const struct aw_expr_program *program = aw_expr_check(arena, expr, scope, &no_order);
    return program != NULL && aw_expr_check_sortable(program, &no_order) ? program : NULL;
}

/* A record is encoded as its fields are, one after another. */
static void add_key_parts(struct aw_arena *arena, struct catalog_order *order,
                          const struct aw_type *type, bool is_top)
{
    if (type->kind == AW_RECORD && is_top) {
        for (size_t i = 0; i < type->count; i++)
            add_key_parts(arena, order, type->fields[i].type, false);
        return;
    }
    size_t count = order->key_part_count;
    AW_PUSH(arena, order->key_types, count, type);
    AW_PUSH(arena, order->key_parts, order->key_part_count, order_of_type(arena, type));
}

bool collected_check_order(struct catalog_order *order, struct scope *scope,
                           const struct job_input *settings, const struct catalog_key *key,
                           struct aw_error *err)
{
    order->scope = scope;
    if (key->type != NULL && settings->key_format != JOB_KEY_BYTES)
        add_key_parts(scope->owner->arena, order, key->type, true);
    for (size_t i = 0; i < settings->order_by.count; i++) {
        const struct checked_expr *term =
            scope_check(scope, settings->order_by.items[i].expr, false, err);
        if (term == NULL || !aw_expr_check_sortable(term->program, err))
            return false;
        AW_PUSH(scope->owner->arena, order->terms, order->count, term);
    }
    return true;
}
