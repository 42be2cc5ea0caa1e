#include "service/operators/row_order.h"

static enum operator_result append_terms(struct evaluator *evaluator,
                                         const struct catalog_order *order, const struct row *row,
                                         struct aw_buffer *out, struct aw_error *err)
{
    enum operator_result result = evaluator_load(evaluator, order->scope, row, err);
    for (size_t i = 0; result == OPERATOR_DONE && i < order->count; i++) {
        const struct checked_expr *term = order->terms[i];
        if (aw_expr_sort_key(term->program, evaluator_bind(evaluator, term), evaluator->expressions,
                             out, err) == AW_EXPR_FAILED)
            result = OPERATOR_BAD;
    }
    return result;
}

static enum operator_result append_key(const struct matcher *matcher, const struct row *row,
                                       struct aw_buffer *out, struct aw_error *err)
{
    const struct catalog_order *order = &matcher->planned->order;
    struct evaluator *evaluator = matcher->evaluator;
    struct aw_bytes key = {0};
    enum operator_result result =
        record_key_value(matcher->keys, row, &evaluator->scratch, &key, err);
    if (result != OPERATOR_DONE)
        return result;
    struct aw_expr_argument *parts =
        (void *)aw_buffer_reserve(&evaluator->arguments, order->key_part_count * sizeof *parts);
    if (!aw_expr_split(order->key_types, order->key_part_count, key, parts, err))
        return OPERATOR_BAD;
    for (size_t i = 0; i < order->key_part_count; i++) {
        struct aw_expr_record part = {.arguments = &parts[i]};
        if (order->key_parts[i] != NULL &&
            aw_expr_sort_key(order->key_parts[i], &part, evaluator->expressions, out, err) ==
                AW_EXPR_FAILED)
            return OPERATOR_BAD;
    }
    return OPERATOR_DONE;
}

enum operator_result row_order_key(const struct matcher *matcher, const struct row *row,
                                   struct aw_buffer *out, struct aw_error *err)
{
    const struct catalog_order *order = &matcher->planned->order;
    out->size = 0;
    enum operator_result result =
        order->count > 0 ? append_terms(matcher->evaluator, order, row, out, err) : OPERATOR_DONE;
    return result == OPERATOR_DONE && order->key_part_count > 0 ? append_key(matcher, row, out, err)
                                                                : result;
}
