#include "lib/expr/operands.h"

#include "lib/expr/typing.h"

const char *aw_syntax_name(struct aw_checker *checker, const struct aw_syntax *syntax)
{
    return aw_arena_printf(checker->arena, "`%s`", syntax->token->text);
}

struct aw_term *aw_check_operands(struct aw_checker *checker, const struct aw_syntax *syntax,
                                  const char *parameters, aw_operation *operation,
                                  enum aw_kind result)
{
    struct aw_term *term =
        aw_term_new(checker, syntax, aw_evaluate_strict, aw_type_primitive(result));
    term->operation = operation;
    term->number = syntax->flags;
    const char *name = aw_syntax_name(checker, syntax);
    for (size_t i = 0; i < syntax->count; i++) {
        const struct aw_term *operand = aw_check(checker, syntax->operands[i]);
        bool is_integer = parameters[i] == 'i';
        if (parameters[i] != '?')
            operand = aw_term_require(checker, operand,
                                      is_integer ? AW_CATEGORY_INTEGER : AW_CATEGORY_TEXT, name);
        if (!aw_term_add(checker, term, operand))
            return NULL;
    }
    return term;
}
