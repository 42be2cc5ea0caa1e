#include "lib/expr/checker.h"

#include <stdlib.h>

#include "lib/expr/value_type.h"

enum {
    MOST_BYTES_FOLDED = 2 * AW_EXPR_MAX_BYTES
};

struct aw_term *aw_term_at(struct aw_checker *checker, const struct aw_term *other,
                           aw_evaluator *evaluate, const struct aw_type *type)
{
    struct aw_term *term = aw_arena_allocate(checker->arena, 1, sizeof *term);
    *term = (struct aw_term){
        .evaluate = evaluate,
        .type = type,
        .category = aw_category_of(type),
        .constant = true,
        .at = other->at,
        .start = other->start,
        .end = other->end,
    };
    return term;
}

struct aw_term *aw_term_new(struct aw_checker *checker, const struct aw_syntax *syntax,
                            aw_evaluator *evaluate, const struct aw_type *type)
{
    struct aw_term place = {.at = syntax->token->start, .start = syntax->start, .end = syntax->end};
    return aw_term_at(checker, &place, evaluate, type);
}

bool aw_term_add(struct aw_checker *checker, struct aw_term *term, const struct aw_term *operand)
{
    if (operand == NULL)
        return false;
    AW_PUSH(checker->arena, term->operands, term->count, operand);
    term->nullable |= operand->nullable;
    term->secret |= operand->secret;
    term->constant &= operand->constant;
    return true;
}

struct aw_term *aw_term_on(struct aw_checker *checker, const struct aw_term *operand,
                           aw_operation *operation, const struct aw_type *type)
{
    if (operand == NULL)
        return NULL;
    struct aw_term *term = aw_term_at(checker, operand, aw_evaluate_strict, type);
    term->operation = operation;
    return aw_term_add(checker, term, operand) ? term : NULL;
}

static bool evaluate_subject(const struct aw_term *term, struct aw_expr_workspace *work,
                             struct aw_datum *out)
{
    (void)term;
    *out = work->subject;
    return true;
}

const struct aw_term *aw_term_subject(struct aw_checker *checker, const struct aw_term *of)
{
    if (of == NULL || aw_term_is_literal(of))
        return of;
    struct aw_term *term = aw_term_at(checker, of, evaluate_subject, of->type);
    term->nullable = of->nullable;
    term->secret = of->secret;
    term->constant = false;
    return term;
}

static const void *copy(struct aw_checker *checker, const void *data, size_t size)
{
    return memcpy(aw_arena_allocate(checker->arena, size + 1, 1), data, size);
}

static void keep_value(struct aw_checker *checker, enum aw_category category,
                       struct aw_datum *value)
{
    if (category == AW_CATEGORY_DECIMAL && value->decimal.limb_count != 0) {
        size_t size = (size_t)abs(value->decimal.limb_count) * sizeof(mp_limb_t);
        value->decimal.limbs = copy(checker, value->decimal.limbs, size);
    }
    if (category == AW_CATEGORY_TEXT || category == AW_CATEGORY_BYTES ||
        category == AW_CATEGORY_VARIABLE_DECIMAL || category == AW_CATEGORY_ENCODED)
        value->bytes.data = copy(checker, value->bytes.data, value->bytes.size);
}

const struct aw_term *aw_term_fold(struct aw_checker *checker, const struct aw_term *term)
{
    if (term == NULL || !term->constant || aw_term_is_literal(term))
        return term;
    struct aw_term *folded = aw_term_at(checker, term, aw_evaluate_literal, term->type);
    aw_workspace_begin(checker->workspace, checker->expr, NULL, MOST_BYTES_FOLDED, checker->err);
    if (!aw_evaluate(term, checker->workspace, &folded->literal)) {
        *folded = *term;
        folded->constant = false; /* so that no term around it tries again */
        return folded;
    }
    folded->category = term->category;
    folded->secret = term->secret;
    folded->nullable = term->nullable;
    if (!folded->literal.null)
        keep_value(checker, term->category, &folded->literal);
    return folded;
}

const char *aw_term_describe(struct aw_checker *checker, const struct aw_term *term)
{
    struct aw_buffer *type = aw_workspace_text(checker->workspace);
    aw_type_describe(term->type, type);
    return aw_arena_printf(checker->arena, "`%s` (%s)",
                           aw_place_excerpt(checker->expr, term->start, term->end).text,
                           aw_buffer_text(type));
}
