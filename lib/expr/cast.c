#include "lib/expr/cast.h"

#include "lib/avro/convert.h"
#include "lib/expr/codec.h"
#include "lib/expr/value_type.h"

static bool to_text(const struct aw_term *term, struct aw_expr_workspace *work,
                    struct aw_datum *value)
{
    struct aw_buffer *text = aw_workspace_text(work);
    return aw_datum_format(term->operands[0], work, value, text) &&
           aw_term_keep(term, work, aw_buffer_bytes(text), &value->bytes);
}

static bool fail(const struct aw_term *term, struct aw_expr_workspace *work)
{
    if (!term->secret)
        return aw_term_blame(term, work);
    struct aw_buffer *type = aw_workspace_text(work);
    aw_type_describe(term->type, type);
    return AW_TERM_FAIL(term, work, "a value made from `$vars` does not convert exactly to %s",
                        aw_buffer_text(type));
}

/* Goes by way of the encoding, which is what lib/avro converts. */
static bool convert(const struct aw_term *term, struct aw_expr_workspace *work,
                    struct aw_datum *value)
{
    const struct aw_term *operand = term->operands[0];
    if (operand->category != AW_CATEGORY_ENCODED) {
        work->spare.size = 0;
        if (!aw_datum_encode(operand, work, value, &work->spare))
            return false;
        value->bytes = aw_buffer_bytes(&work->spare);
    }
    const struct aw_type *from = operand->type;
    struct aw_cursor in = aw_cursor_over(value->bytes);
    size_t index = 0;
    if (from->kind == AW_UNION) {
        if (!aw_read_below(&in, from->count, &index))
            return aw_leaf_explain(from, in, work->err) || fail(term, work);
        from = from->branches[index];
    }
    struct aw_bytes result = {in.at, aw_cursor_left(&in)};
    enum aw_conversion conversion = aw_conversion_between(from, term->type);
    if (conversion != AW_CONVERSION_COPY) {
        struct aw_buffer *converted = aw_workspace_text(work);
        if (!aw_convert(conversion, from, term->type, &in, converted, work->err))
            return fail(term, work);
        result = aw_buffer_bytes(converted);
    }
    return aw_term_keep(term, work, result, &value->bytes);
}

static bool can_convert(const struct aw_type *from, const struct aw_type *to)
{
    for (size_t i = 0; from->kind == AW_UNION && i < from->count; i++) {
        if (aw_conversion_between(from->branches[i], to) != AW_CONVERSION_NONE)
            return true;
    }
    return from->kind == AW_NULL || aw_conversion_between(from, to) != AW_CONVERSION_NONE;
}

const struct aw_term *aw_term_cast(struct aw_checker *checker, const struct aw_term *place,
                                   const struct aw_term *operand, const struct aw_type *type)
{
    if (operand == NULL)
        return NULL;
    struct aw_term *term = aw_term_at(checker, place, aw_evaluate_strict, type);
    term->operation = aw_type_is_text(type) ? to_text : convert;
    if (term->operation == convert) {
        term->category = AW_CATEGORY_ENCODED;
        if (!can_convert(operand->type, type)) {
            const char *from = aw_term_describe(checker, operand);
            struct aw_buffer *to = aw_workspace_text(checker->workspace);
            aw_type_describe(type, to);
            return AW_REFUSE(checker, place->at, "%s cannot be cast to %s", from,
                             aw_buffer_text(to));
        }
    }
    return aw_term_add(checker, term, operand)
               ? aw_term_fold(checker, aw_term_decoded(checker, term))
               : NULL;
}

const struct aw_term *aw_check_cast(struct aw_checker *checker, const struct aw_syntax *syntax)
{
    const struct aw_term *place = aw_term_new(checker, syntax, NULL, syntax->type);
    const struct aw_term *operand = aw_check_unread(checker, syntax->operands[0]);
    if (operand != NULL && operand->type->kind == AW_ENUM)
        operand = aw_term_decoded(checker, operand);
    return aw_term_cast(checker, place, operand, syntax->type);
}
