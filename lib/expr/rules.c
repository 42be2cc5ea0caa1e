#include "lib/expr/rules.h"

#include "lib/expr/codec.h"

const struct aw_term *aw_rule_unread(struct aw_checker *checker, const struct aw_syntax *syntax)
{
    static aw_check_rule *const rules[] = {
        [AW_SYNTAX_NULL] = aw_check_literal,
        [AW_SYNTAX_TRUE] = aw_check_literal,
        [AW_SYNTAX_FALSE] = aw_check_literal,
        [AW_SYNTAX_NUMBER] = aw_check_literal,
        [AW_SYNTAX_QUOTED] = aw_check_literal,
        [AW_SYNTAX_REFERENCE] = aw_check_reference,
        [AW_SYNTAX_SUBSCRIPT] = aw_check_subscript,
        [AW_SYNTAX_FIELD] = aw_check_field,
        [AW_SYNTAX_SIGN] = aw_check_sign,
        [AW_SYNTAX_SUM] = aw_check_arithmetic,
        [AW_SYNTAX_PRODUCT] = aw_check_arithmetic,
        [AW_SYNTAX_CONCAT] = aw_check_concat,
        [AW_SYNTAX_COMPARISON] = aw_check_comparison,
        [AW_SYNTAX_DISTINCT] = aw_check_comparison,
        [AW_SYNTAX_IS_NULL] = aw_check_is_null,
        [AW_SYNTAX_IN] = aw_check_in,
        [AW_SYNTAX_BETWEEN] = aw_check_between,
        [AW_SYNTAX_LIKE] = aw_check_like,
        [AW_SYNTAX_ILIKE] = aw_check_like,
        [AW_SYNTAX_MATCH] = aw_check_match,
        [AW_SYNTAX_NOT] = aw_check_not,
        [AW_SYNTAX_AND] = aw_check_junction,
        [AW_SYNTAX_OR] = aw_check_junction,
        [AW_SYNTAX_CASE] = aw_check_case,
        [AW_SYNTAX_SIMPLE_CASE] = aw_check_case,
        [AW_SYNTAX_CAST] = aw_check_cast,
        [AW_SYNTAX_CALL] = aw_check_call,
    };
    return rules[syntax->kind](checker, syntax);
}

const struct aw_term *aw_rule_any(struct aw_checker *checker, const struct aw_syntax *syntax)
{
    return aw_term_decoded(checker, aw_rule_unread(checker, syntax));
}
