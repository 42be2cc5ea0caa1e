#include "service/catalog/collected.h"

#include "lib/reconcile/collect.h"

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
        struct catalog_collected *side = &sides[reconciled->shares[i] - 1];
        side->must_fit =
            aw_collected_is_written(reconciled, i) && scopes->job->output.step.where == NULL;
        side->entry.program =
            aw_program_compile(arena, aw_collected_mapping(arena, reconciled, i), err);
        side->entry.projections =
            aw_arena_allocate(arena, scopes->source_count, sizeof *side->entry.projections);
        struct scope_writer array = {AW_EXPR_ROW, i, 0, reconciled->shares[i]};
        if (side->entry.program == NULL ||
            !scopes_compile(scopes, array, side->entry.projections, err))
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
