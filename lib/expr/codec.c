#include "lib/expr/codec.h"

#include "lib/avro/text.h"
#include "lib/expr/decimal.h"
#include "lib/expr/value_type.h"

static bool decode(const struct aw_term *term, struct aw_expr_workspace *work,
                   struct aw_datum *value)
{
    const struct aw_type *type = term->operands[0]->type;
    struct aw_cursor in = aw_cursor_over(value->bytes);
    if (!aw_leaf_read(type, &in, &value->leaf, work->err))
        return aw_term_blame(term, work);
    if (term->category == AW_CATEGORY_DECIMAL)
        return aw_decimal_read(term, work, (struct aw_stored_decimal){value->bytes, type->scale},
                               &value->decimal);
    if (type->kind == AW_ENUM)
        value->bytes = aw_bytes_of_text(type->symbols[value->integer]);
    if (type->kind != AW_FIXED || type->logical != AW_LOGICAL_UUID)
        return true;
    struct aw_buffer *text = aw_workspace_text(work);
    return aw_leaf_format(type, value->leaf, text, work->err) &&
           aw_term_keep(term, work, aw_buffer_bytes(text), &value->bytes);
}

const struct aw_term *aw_term_decoded(struct aw_checker *checker, const struct aw_term *term)
{
    if (term == NULL || term->category != AW_CATEGORY_ENCODED || !aw_type_is_scalar(term->type))
        return term;
    const struct aw_type *type = term->type;
    if (type->kind == AW_ENUM)
        type = aw_type_primitive(AW_STRING);
    else if (type->kind == AW_FIXED && type->logical == AW_LOGICAL_UUID)
        type = aw_uuid_type();
    else if (type->logical == AW_LOGICAL_DECIMAL && type->scale > AW_DECIMAL_MAX_DIGITS)
        return AW_REFUSE(checker, term->start, "%s has a scale of more than %d",
                         aw_term_describe(checker, term), AW_DECIMAL_MAX_DIGITS);
    return aw_term_on(checker, term, decode, type);
}

bool aw_datum_encode(const struct aw_term *term, struct aw_expr_workspace *work,
                     const struct aw_datum *value, struct aw_buffer *out)
{
    const struct aw_type *type = term->type;
    bool fits = true;
    if (term->category == AW_CATEGORY_ENCODED || type->kind == AW_RECORD)
        aw_buffer_append(out, value->bytes.data, value->bytes.size);
    else if (term->category == AW_CATEGORY_DECIMAL)
        fits = aw_decimal_write(type, value->decimal, out);
    else if (term->category == AW_CATEGORY_REAL)
        fits = aw_leaf_write_real(type, value->real, out);
    else if (type->kind <= AW_LONG)
        fits = aw_leaf_write_integer(type, value->integer, out);
    else
        fits = aw_leaf_write_bytes(type, value->bytes, out);
    return AW_LIKELY(fits) || aw_term_overflow(term, work);
}

bool aw_datum_format(const struct aw_term *term, struct aw_expr_workspace *work,
                     const struct aw_datum *value, struct aw_buffer *out)
{
    if (term->category == AW_CATEGORY_TEXT) {
        aw_buffer_append(out, value->bytes.data, value->bytes.size);
        return true;
    }
    if (term->category == AW_CATEGORY_DECIMAL) {
        struct aw_number number;
        aw_decimal_to_number(value->decimal, &number);
        aw_number_format(&number, value->decimal.scale, out);
        return true;
    }
    return (term->category == AW_CATEGORY_ENCODED
                ? aw_text_format(term->type, value->bytes, out, work->err)
                : aw_leaf_format(term->type, value->leaf, out, work->err)) ||
           aw_term_blame(term, work);
}
