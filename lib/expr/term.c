#include "lib/expr/term.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistr.h>

#include "lib/expr/place.h"

bool aw_evaluate_literal(const struct aw_term *term, struct aw_expr_workspace *work,
                         struct aw_datum *out)
{
    (void)work;
    *out = term->literal;
    return true;
}

bool aw_evaluate_strict(const struct aw_term *term, struct aw_expr_workspace *work,
                        struct aw_datum *out)
{
    if (term->count == 1)
        return aw_evaluate(term->operands[0], work, out) &&
               (out->null || term->operation(term, work, out));
    struct aw_datum values[AW_OPERATION_MAX_OPERANDS];
    out->null = false;
    for (size_t i = 0; i < term->count; i++) {
        if (!aw_evaluate(term->operands[i], work, &values[i]))
            return false;
        out->null |= values[i].null;
    }
    if (out->null)
        return true;
    if (!term->operation(term, work, values))
        return false;
    *out = values[0];
    return true;
}

void aw_term_error(const struct aw_term *term, struct aw_expr_workspace *work, const char *format,
                   ...)
{
    char text[AW_ERROR_MESSAGE_SIZE + 1];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    aw_error_set(work->err, AW_ERROR_EXPRESSION, "%s", text);
    aw_place_prefix(work->expr, term->at, work->err);
}

bool aw_term_blame(const struct aw_term *term, struct aw_expr_workspace *work)
{
    if (work->err->kind != AW_ERROR_MALFORMED)
        work->err->kind = AW_ERROR_EXPRESSION;
    aw_place_prefix(work->expr, term->at, work->err);
    return false;
}

bool aw_term_overflow(const struct aw_term *term, struct aw_expr_workspace *work)
{
    struct aw_buffer *type = aw_workspace_text(work);
    aw_type_describe(term->type, type);
    return AW_TERM_FAIL(term, work, "overflow: the result is out of range for %s",
                        aw_buffer_text(type));
}

bool aw_term_allow(const struct aw_term *term, struct aw_expr_workspace *work, size_t size)
{
    if (AW_UNLIKELY(size > AW_EXPR_MAX_TEXT))
        return AW_TERM_FAIL(term, work, "the result is larger than %d MiB", AW_EXPR_MAX_TEXT >> 20);
    return AW_LIKELY(size <= work->limit - work->used) ||
           AW_TERM_FAIL(term, work, "the expression's values take more than %d MiB in all",
                        AW_EXPR_MAX_SCRATCH >> 20);
}

bool aw_term_keep(const struct aw_term *term, struct aw_expr_workspace *work, struct aw_bytes bytes,
                  struct aw_bytes *kept)
{
    if (!aw_term_allow(term, work, bytes.size))
        return false;
    *kept = (struct aw_bytes){memcpy(aw_workspace_take(work, bytes.size), bytes.data, bytes.size),
                              bytes.size};
    return true;
}

bool aw_term_check_text(const struct aw_term *term, struct aw_expr_workspace *work,
                        struct aw_bytes text)
{
    return u8_check(text.data, text.size) == NULL ||
           AW_TERM_FAIL(term, work, "the text is not UTF-8");
}
