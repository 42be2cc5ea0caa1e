/* ||, concat and concat_ws, which take any leaf by its text form. */
#include "lib/expr/cast.h"
#include "lib/expr/functions.h"
#include "lib/expr/operands.h"
#include "lib/expr/typing.h"

enum style {
    NULL_IF_ANY_IS,
    SKIPS_NULLS,
    SEPARATED, /* by the first operand, and skips nulls */
};

static uint8_t *put(uint8_t *room, struct aw_bytes text)
{
    return mempcpy(room, text.data, text.size);
}

static bool evaluate_concat(const struct aw_term *term, struct aw_expr_workspace *work,
                            struct aw_datum *out)
{
    if (!aw_term_allow(term, work, term->count * sizeof *out))
        return false;
    struct aw_datum *parts = aw_workspace_take(work, term->count * sizeof *parts);
    size_t first = term->number == SEPARATED;
    size_t count = 0;
    size_t size = 0;
    out->null = false;
    for (size_t i = 0; i < term->count; i++) {
        if (!aw_evaluate(term->operands[i], work, &parts[count]))
            return false;
        if (parts[count].null)
            out->null |= term->number == NULL_IF_ANY_IS || i < first;
        else if (count++ >= first)
            size += parts[count - 1].bytes.size + (first && count > 2 ? parts[0].bytes.size : 0);
    }
    if (out->null)
        return true;
    if (!aw_term_allow(term, work, size))
        return false;
    uint8_t *room = aw_workspace_take(work, size);
    out->bytes = (struct aw_bytes){room, size};
    for (size_t i = first; i < count; i++)
        room = put(first && i > first ? put(room, parts[0].bytes) : room, parts[i].bytes);
    return true;
}

static bool has_only_scalars(const struct aw_type *type)
{
    for (size_t i = 0; type->kind == AW_UNION && i < type->count; i++) {
        if (!aw_type_is_scalar(type->branches[i]))
            return false;
    }
    return type->kind == AW_UNION || aw_type_is_scalar(type);
}

static const struct aw_term *check_part(struct aw_checker *checker, const struct aw_syntax *syntax,
                                        const struct aw_syntax *operand)
{
    const struct aw_term *part = aw_check(checker, operand);
    if (part == NULL || part->category == AW_CATEGORY_TEXT)
        return part;
    if (has_only_scalars(part->type))
        return aw_term_cast(checker, part, part, aw_type_primitive(AW_STRING));
    aw_place_refuse(checker->expr, part->start, checker->err, "%s cannot take %s",
                    aw_syntax_name(checker, syntax), aw_term_describe(checker, part));
    aw_error_advise(checker->err, "CAST(x AS string) gives its JSON");
    return NULL;
}

static const struct aw_term *check_parts(struct aw_checker *checker, const struct aw_syntax *syntax,
                                         enum style style)
{
    struct aw_term *term =
        aw_term_new(checker, syntax, evaluate_concat, aw_type_primitive(AW_STRING));
    term->number = style;
    for (size_t i = 0; i < syntax->count; i++) {
        if (!aw_term_add(checker, term, check_part(checker, syntax, syntax->operands[i])))
            return NULL;
    }
    if (style != NULL_IF_ANY_IS)
        term->nullable = style == SEPARATED && term->operands[0]->nullable;
    return term;
}

const struct aw_term *aw_check_concat(struct aw_checker *checker, const struct aw_syntax *syntax)
{
    return check_parts(checker, syntax, NULL_IF_ANY_IS);
}

const struct aw_term *aw_check_concat_call(struct aw_checker *checker,
                                           const struct aw_syntax *syntax)
{
    return check_parts(checker, syntax, SKIPS_NULLS);
}

const struct aw_term *aw_check_concat_ws(struct aw_checker *checker, const struct aw_syntax *syntax)
{
    return check_parts(checker, syntax, SEPARATED);
}
