/* A whole expression, checked, and the results that it gives. */
#include "lib/expr/codec.h"
#include "lib/expr/compare.h"
#include "lib/expr/rules.h"
#include "lib/expr/sort_key.h"
#include "lib/expr/typing.h"

struct aw_expr_program {
    const struct aw_expr *expr;
    const struct aw_term *term; /* a path is left encoded */
    const struct aw_term *value;
    const struct aw_term *ordered; /* NULL if the result has no order */
    const struct aw_type *type;
    int null_branch;  /* in `type`, or -1 */
    int value_branch; /* likewise, unless the term is itself a union */
};

static bool check(struct aw_checker *checker, struct aw_expr_program *program)
{
    const struct aw_term *term = aw_check_unread(checker, checker->expr->syntax);
    const struct aw_term *value = aw_term_decoded(checker, term);
    if (checker->scope->is_condition)
        value = aw_term_require(checker, value, AW_CATEGORY_BOOLEAN, "a condition");
    if (value == NULL)
        return false;
    term = term->is_quoted ? value : term;
    const struct aw_type *type = term->type;
    if (checker->expr->is_bare_path)
        type = checker->scope->bindings[0].type;
    else if (term->nullable)
        type = aw_expr_or_null(checker->arena, type);
    int null_branch = aw_null_branch(type);
    *program = (struct aw_expr_program){
        .expr = checker->expr,
        .term = term,
        .value = value,
        .ordered = aw_term_ordered(checker, value),
        .type = type,
        .null_branch = null_branch,
        .value_branch =
            type->kind == AW_UNION && term->type->kind != AW_UNION ? null_branch == 0 : -1,
    };
    return true;
}

const struct aw_expr_program *aw_expr_check(struct aw_arena *arena, const struct aw_expr *expr,
                                            const struct aw_expr_scope *scope, struct aw_error *err)
{
    struct aw_error cause; /* folding leaves errors that are none */
    struct aw_checker checker = {arena,  expr,        scope,         aw_expr_workspace_create(),
                                 &cause, aw_rule_any, aw_rule_unread};
    struct aw_expr_program *program = aw_arena_allocate(arena, 1, sizeof *program);
    bool checked = check(&checker, program);
    aw_expr_workspace_destroy(checker.workspace);
    if (!checked)
        *err = cause;
    return checked ? program : NULL;
}

const struct aw_type *aw_expr_type(const struct aw_expr_program *program)
{
    return program->type;
}

static bool run(const struct aw_expr_program *program, const struct aw_term *term,
                const struct aw_expr_record *record, struct aw_expr_workspace *workspace,
                struct aw_datum *value, struct aw_error *err)
{
    aw_workspace_begin(workspace, program->expr, record, AW_EXPR_MAX_SCRATCH, err);
    return aw_evaluate(term, workspace, value);
}

bool aw_expr_test(const struct aw_expr_program *program, const struct aw_expr_record *record,
                  struct aw_expr_workspace *workspace, bool *is_true, struct aw_error *err)
{
    struct aw_datum value;
    bool evaluated = run(program, program->value, record, workspace, &value, err);
    *is_true = evaluated && !value.null && value.integer != 0;
    return evaluated;
}

static void write_branch(const struct aw_expr_program *program, struct aw_datum *value,
                         struct aw_buffer *out)
{
    int64_t index = program->value_branch;
    if (program->term->type->kind == AW_UNION && program->term->type != program->type) {
        /* The result's null comes before the union's own branches. */
        struct aw_cursor in = aw_cursor_over(value->bytes);
        index = aw_read_long(&in, &index) ? index + 1 : -1;
        value->bytes = (struct aw_bytes){in.at, aw_cursor_left(&in)};
    }
    if (index >= 0)
        aw_write_long(index, out);
}

static enum aw_expr_result end_value(bool written, size_t start, struct aw_buffer *out)
{
    if (!written)
        out->size = start;
    return written ? AW_EXPR_VALUE : AW_EXPR_FAILED;
}

enum aw_expr_result aw_expr_encode(const struct aw_expr_program *program,
                                   const struct aw_expr_record *record,
                                   struct aw_expr_workspace *workspace, struct aw_buffer *out,
                                   struct aw_error *err)
{
    struct aw_datum value;
    if (!run(program, program->term, record, workspace, &value, err))
        return AW_EXPR_FAILED;
    if (value.null) {
        if (program->null_branch >= 0)
            aw_write_long(program->null_branch, out);
        return AW_EXPR_NULL;
    }
    size_t start = out->size;
    write_branch(program, &value, out);
    return end_value(aw_datum_encode(program->term, workspace, &value, out), start, out);
}

enum aw_expr_result aw_expr_format(const struct aw_expr_program *program,
                                   const struct aw_expr_record *record,
                                   struct aw_expr_workspace *workspace, struct aw_buffer *out,
                                   struct aw_error *err)
{
    struct aw_datum value;
    if (!run(program, program->term, record, workspace, &value, err))
        return AW_EXPR_FAILED;
    if (value.null)
        return AW_EXPR_NULL;
    size_t start = out->size;
    return end_value(aw_datum_format(program->term, workspace, &value, out), start, out);
}

bool aw_expr_check_sortable(const struct aw_expr_program *program, struct aw_error *err)
{
    if (program->ordered != NULL)
        return true;
    struct aw_buffer type = {0};
    aw_type_describe(program->type, &type);
    aw_place_refuse(program->expr, program->term->start, err, "values of type %s have no order",
                    aw_buffer_text(&type));
    aw_buffer_free(&type);
    return false;
}

enum aw_expr_result aw_expr_sort_key(const struct aw_expr_program *program,
                                     const struct aw_expr_record *record,
                                     struct aw_expr_workspace *workspace, struct aw_buffer *out,
                                     struct aw_error *err)
{
    struct aw_datum value;
    if (!run(program, program->ordered, record, workspace, &value, err))
        return AW_EXPR_FAILED;
    aw_sort_key_write(program->ordered->category, &value, out);
    return value.null ? AW_EXPR_NULL : AW_EXPR_VALUE;
}
