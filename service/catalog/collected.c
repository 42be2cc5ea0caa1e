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
        side->is_written = aw_collected_is_written(reconciled, i);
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

bool collected_check_order(struct catalog_order *order, struct scope *scope,
                           const struct job_input *settings, struct aw_error *err)
{
    order->scope = scope;
    for (size_t i = 0; i < settings->order_by.count; i++) {
        const struct checked_expr *term =
            scope_check(scope, settings->order_by.items[i].expr, false, err);
        if (term == NULL || !aw_expr_check_sortable(term->program, err))
            return false;
        AW_PUSH(scope->owner->arena, order->terms, order->count, term);
    }
    return true;
}
