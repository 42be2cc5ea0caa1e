/* LIKE and ILIKE. */
#include "lib/expr/characters.h"
#include "lib/expr/functions.h"
#include "lib/expr/operands.h"
#include "lib/expr/regex.h"

static const char ends_badly[] = "a LIKE pattern must not end with its escape character, \\";

static bool ends_with_escape(struct aw_bytes pattern)
{
    size_t count = 0;
    while (count < pattern.size && pattern.data[pattern.size - 1 - count] == '\\')
        count++;
    return count % 2 == 1;
}

/* After a mismatch only the last % need take more, so there is no recursion. */
static bool matches(struct aw_bytes text, struct aw_bytes pattern, int64_t *steps_left)
{
    size_t at = 0;
    size_t next = 0;
    size_t retry_at = 0;
    size_t retry_next = 0;
    while (at < text.size && --*steps_left >= 0) {
        int byte = next < pattern.size ? pattern.data[next] : -1;
        if (byte == '%') {
            retry_at = at;
            retry_next = ++next;
            if (next == pattern.size)
                return true;
        } else if (byte == '_') {
            at = aw_skip_characters(text, at, 1);
            next++;
        } else if (byte >= 0 && pattern.data[next + (byte == '\\')] == text.data[at]) {
            at++;
            next += byte == '\\' ? 2 : 1;
        } else if (retry_next > 0) {
            at = retry_at = aw_skip_characters(text, retry_at, 1);
            next = retry_next;
        } else {
            return false;
        }
    }
    while (next < pattern.size && pattern.data[next] == '%')
        next++;
    return next == pattern.size;
}

static bool apply_like(const struct aw_term *term, struct aw_expr_workspace *work,
                       struct aw_datum *values)
{
    struct aw_bytes text = values[0].bytes;
    struct aw_bytes pattern = values[1].bytes;
    if (ends_with_escape(pattern))
        return AW_TERM_FAIL(term, work, "%s", ends_badly);
    if (!aw_term_check_text(term, work, text))
        return false;
    int64_t steps_left = aw_steps_allowed(text);
    values->integer = matches(text, pattern, &steps_left);
    return steps_left >= 0 || AW_TERM_FAIL(term, work, "the pattern is past its limit of steps");
}

const struct aw_term *aw_check_like(struct aw_checker *checker, const struct aw_syntax *syntax)
{
    struct aw_term *term = aw_check_operands(checker, syntax, "ss", apply_like, AW_BOOLEAN);
    if (term == NULL)
        return NULL;
    for (size_t i = 0; i < term->count; i++) {
        const struct aw_term *operand = term->operands[i];
        if (syntax->kind == AW_SYNTAX_ILIKE)
            operand = aw_term_on(checker, operand, aw_text_lower, aw_type_primitive(AW_STRING));
        term->operands[i] = aw_term_fold(checker, operand);
    }
    const struct aw_term *pattern = term->operands[1];
    if (aw_term_is_literal(pattern) && !pattern->literal.null &&
        ends_with_escape(pattern->literal.bytes))
        return AW_REFUSE(checker, pattern->start, "%s", ends_badly);
    return term;
}
