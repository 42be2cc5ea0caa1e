/* Names: the caller's arguments, the record's own values, and vars. */
#include "lib/expr/reference.h"

#include "lib/expr/typing.h"

static const char *const *field_names(struct aw_arena *arena, const struct aw_type *type)
{
    size_t count = type->kind == AW_RECORD ? type->count : 0;
    const char **names = aw_arena_allocate(arena, count + 1, sizeof *names);
    for (size_t i = 0; i < count; i++)
        names[i] = type->fields[i].name;
    return names;
}

const struct aw_field *aw_find_field(struct aw_arena *arena, const struct aw_type *type,
                                     const char *name, struct aw_expr_binding *missing)
{
    for (size_t i = 0; type->kind == AW_RECORD && i < type->count; i++) {
        if (strcmp(type->fields[i].name, name) == 0)
            return &type->fields[i];
    }
    missing->known = field_names(arena, type);
    if (type->kind == AW_RECORD)
        return NULL;
    struct aw_buffer words = {0};
    aw_type_describe(type, &words);
    missing->refusal =
        aw_arena_printf(arena, "looks for a field in a value of type %s%s", aw_buffer_text(&words),
                        type->kind == AW_MAP ? "; an entry is map['key']" : "");
    aw_buffer_free(&words);
    return NULL;
}

struct aw_expr_binding aw_expr_bind(struct aw_arena *arena, const struct aw_type *root,
                                    const struct aw_expr_reference *reference)
{
    struct aw_expr_binding binding = {0};
    const struct aw_type *type = root;
    bool is_under_null = false;
    for (; binding.unknown < reference->length; binding.unknown++) {
        is_under_null |= aw_null_branch(type) >= 0;
        const struct aw_field *field = aw_find_field(arena, aw_type_unwrapped(type),
                                                     reference->path[binding.unknown], &binding);
        if (field == NULL)
            return binding;
        type = field->type;
    }
    return (struct aw_expr_binding){.type = is_under_null ? aw_expr_or_null(arena, type) : type};
}

const struct aw_term *aw_refuse_name(struct aw_checker *checker, const struct aw_syntax *syntax,
                                     const struct aw_token *name, struct aw_expr_binding missing)
{
    if (missing.refusal != NULL)
        return AW_REFUSE(checker, name->start, "`%s` %s",
                         aw_place_excerpt(checker->expr, syntax->start, syntax->end).text,
                         missing.refusal);
    aw_place_refuse(checker->expr, name->start, checker->err, "unknown name `%s`",
                    aw_place_excerpt(checker->expr, syntax->start, name->end).text);
    if (missing.known != NULL)
        aw_place_suggest(name->text, missing.known, checker->err);
    if (name->kind == AW_TOKEN_QUOTED_NAME)
        aw_error_advise(checker->err, "double quotes make a name; put text in single quotes");
    return NULL;
}

struct aw_term *aw_term_stored(struct aw_checker *checker, const struct aw_syntax *syntax,
                               aw_evaluator *evaluate, const struct aw_type *declared)
{
    struct aw_term *term = aw_term_new(checker, syntax, evaluate, aw_type_unwrapped(declared));
    term->category = AW_CATEGORY_ENCODED;
    term->nullable = term->type->kind == AW_NULL || aw_null_branch(declared) >= 0;
    term->detail = declared;
    return term;
}

bool aw_take_stored(const struct aw_term *term, struct aw_expr_workspace *work,
                    struct aw_bytes encoding, struct aw_datum *out)
{
    const struct aw_type *type = term->detail;
    out->bytes = encoding;
    out->null = encoding.data == NULL || type->kind == AW_NULL;
    if (out->null || type->kind != AW_UNION)
        return true;
    struct aw_cursor in = aw_cursor_over(encoding);
    size_t index = 0;
    if (AW_UNLIKELY(!aw_read_below(&in, type->count, &index)))
        return aw_leaf_explain(type, in, work->err) || aw_term_blame(term, work);
    out->null = type->branches[index]->kind == AW_NULL;
    if (term->type != type)
        out->bytes = (struct aw_bytes){in.at, aw_cursor_left(&in)};
    return true;
}

int64_t aw_argument_of(const struct aw_checker *checker, const struct aw_syntax *operand)
{
    while (operand->kind == AW_SYNTAX_CALL && aw_token_is(operand->token, "NULLIF"))
        operand = operand->operands[0];
    bool is_argument = operand->kind == AW_SYNTAX_REFERENCE &&
                       checker->expr->references[operand->reference].root <= AW_EXPR_EVENT;
    return is_argument ? (int64_t)operand->reference : -1;
}

bool aw_check_available(const struct aw_term *term, struct aw_expr_workspace *work, size_t index)
{
    if (AW_LIKELY(!work->record->arguments[index].unavailable))
        return true;
    aw_error_set(work->err, AW_ERROR_UNAVAILABLE,
                 "`%s` is Debezium's placeholder for an unchanged large column",
                 work->expr->references[index].text);
    aw_place_prefix(work->expr, term->at, work->err);
    aw_error_advise(work->err, "give the table `REPLICA IDENTITY FULL`, or `drop` the column, or "
                               "turn the placeholder into null with `nullif`");
    return false;
}

static bool evaluate_compared(const struct aw_term *term, struct aw_expr_workspace *work,
                              struct aw_datum *out)
{
    return aw_take_stored(term, work, work->record->arguments[term->number].value, out);
}

static bool evaluate_argument(const struct aw_term *term, struct aw_expr_workspace *work,
                              struct aw_datum *out)
{
    return aw_check_available(term, work, (size_t)term->number) &&
           evaluate_compared(term, work, out);
}

static bool give_text(struct aw_bytes text, struct aw_datum *out)
{
    out->bytes = text;
    out->null = text.data == NULL;
    return true;
}

static bool give_integer(int64_t integer, struct aw_datum *out)
{
    out->integer = integer;
    out->null = false;
    return true;
}

bool aw_evaluate_raw_header(const struct aw_term *term, struct aw_expr_workspace *work,
                            struct aw_datum *out)
{
    const struct aw_expr_record *record = work->record;
    return give_text(record->header != NULL ? record->header(record->headers, term->detail)
                                            : (struct aw_bytes){0},
                     out);
}

static bool evaluate_context(const struct aw_term *term, struct aw_expr_workspace *work,
                             struct aw_datum *out)
{
    const struct aw_expr_record *record = work->record;
    switch ((enum aw_expr_root)term->number) {
    case AW_EXPR_TOPIC:
        return give_text(record->topic, out);
    case AW_EXPR_SCHEMA:
        return give_text(record->schema, out);
    case AW_EXPR_OP:
        return give_text(record->op, out);
    case AW_EXPR_PARTITION:
        return give_integer(record->partition, out);
    case AW_EXPR_OFFSET:
        return give_integer(record->offset, out);
    case AW_EXPR_TIMESTAMP:
        return record->timestamp_ms != -1 ? give_integer(record->timestamp_ms, out)
                                          : AW_TERM_FAIL(term, work, "the record has no timestamp");
    default:
        return aw_evaluate_raw_header(term, work, out) &&
               (out->null || aw_term_check_text(term, work, out->bytes));
    }
}

static const struct aw_term *check_var(struct aw_checker *checker, const struct aw_syntax *syntax)
{
    const struct aw_expr_scope *scope = checker->scope;
    for (size_t i = 0; i < scope->var_count; i++) {
        if (strcmp(scope->vars[i].name, syntax->names[0]->text) != 0)
            continue;
        struct aw_term *term =
            aw_term_new(checker, syntax, aw_evaluate_literal, aw_type_primitive(AW_STRING));
        term->literal.bytes = aw_bytes_of_text(scope->vars[i].value);
        term->secret = true;
        return term;
    }
    const char **names = aw_arena_allocate(checker->arena, scope->var_count + 1, sizeof *names);
    for (size_t i = 0; i < scope->var_count; i++)
        names[i] = scope->vars[i].name;
    aw_refuse_name(checker, syntax, syntax->names[0], (struct aw_expr_binding){.known = names});
    if (scope->var_count == 0)
        aw_error_advise(checker->err, "define it under `vars`");
    return NULL;
}

static const struct aw_type *context_type(enum aw_expr_root root)
{
    if (root == AW_EXPR_TIMESTAMP)
        return aw_timestamp_type(3);
    if (root == AW_EXPR_PARTITION || root == AW_EXPR_OFFSET)
        return aw_type_primitive(root == AW_EXPR_PARTITION ? AW_INT : AW_LONG);
    return aw_type_primitive(AW_STRING);
}

const struct aw_term *aw_check_reference(struct aw_checker *checker, const struct aw_syntax *syntax)
{
    const struct aw_expr_reference *reference = &checker->expr->references[syntax->reference];
    struct aw_expr_binding binding = checker->scope->bindings[syntax->reference];
    bool is_argument = reference->root <= AW_EXPR_EVENT;
    if (binding.refusal != NULL || (is_argument && binding.type == NULL)) {
        bool at_name = binding.known != NULL || (binding.refusal == NULL && reference->length > 0);
        return aw_refuse_name(checker, syntax,
                              at_name && binding.unknown < reference->length
                                  ? syntax->names[binding.unknown]
                                  : syntax->token,
                              binding);
    }
    if (reference->root == AW_EXPR_VARS)
        return check_var(checker, syntax);
    struct aw_term *term = NULL;
    if (is_argument) {
        term = aw_term_stored(checker, syntax,
                              syntax->is_compared ? evaluate_compared : evaluate_argument,
                              binding.type);
        term->number = (int64_t)syntax->reference;
    } else {
        term = aw_term_new(checker, syntax, evaluate_context, context_type(reference->root));
        term->number = reference->root;
        term->detail = reference->root == AW_EXPR_HEADER ? reference->path[0] : NULL;
        term->nullable =
            term->detail != NULL || (reference->root == AW_EXPR_OP && checker->scope->may_lack_op);
    }
    term->constant = false;
    return term;
}
