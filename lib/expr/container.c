/* Items of arrays, entries of maps and the fields of those, found in their encoding. */
#include "lib/expr/functions.h"
#include "lib/expr/reference.h"
#include "lib/expr/typing.h"

/* A walk over the items of an array or a map. */
struct walk {
    const struct aw_type *type;
    struct aw_cursor in;
    uint64_t left; /* in the present block */
    size_t depth;
    bool ended;
    struct aw_bytes key;
    struct aw_bytes item;
};

static bool skip(const struct aw_type *type, struct aw_cursor *in, size_t depth,
                 struct aw_error *err);

static bool step(struct walk *walk, struct aw_error *err)
{
    struct aw_block block = {.count = walk->left};
    if (walk->left == 0 && !aw_read_block(&walk->in, &block))
        return aw_leaf_explain(walk->type, walk->in, err);
    walk->ended = block.count == 0;
    if (walk->ended)
        return true;
    walk->left = block.count - 1;
    if (walk->type->kind == AW_MAP && !aw_read_bytes(&walk->in, &walk->key))
        return aw_leaf_explain(aw_type_primitive(AW_STRING), walk->in, err);
    const uint8_t *start = walk->in.at;
    bool skipped = skip(walk->type->element, &walk->in, walk->depth + 1, err);
    walk->item = aw_cursor_since(&walk->in, start);
    return skipped;
}

static bool count_items(struct walk *walk, int64_t *count, struct aw_error *err)
{
    for (*count = 0; step(walk, err); ++*count) {
        if (walk->ended)
            return true;
    }
    return false;
}

static bool skip(const struct aw_type *type, struct aw_cursor *in, size_t depth,
                 struct aw_error *err)
{
    size_t index = 0;
    union aw_leaf leaf;
    if (depth > AW_RECORD_MAX_DEPTH)
        return aw_refuse_depth(err);
    if (type->kind == AW_UNION)
        return aw_read_below(in, type->count, &index) ? skip(type->branches[index], in, depth, err)
                                                      : aw_leaf_explain(type, *in, err);
    if (aw_type_is_leaf(type))
        return aw_leaf_read(type, in, &leaf, err);
    if (type->kind == AW_RECORD) {
        while (index < type->count && skip(type->fields[index].type, in, depth + 1, err))
            index++;
        return index == type->count;
    }
    struct walk walk = {.type = type, .in = *in, .depth = depth};
    int64_t count = 0;
    bool skipped = count_items(&walk, &count, err);
    *in = walk.in;
    return skipped;
}

bool aw_expr_split(const struct aw_type *const *types, size_t count, struct aw_bytes values,
                   struct aw_expr_argument *arguments, struct aw_error *err)
{
    struct aw_cursor in = aw_cursor_over(values);
    for (size_t i = 0; i + 1 < count; i++) {
        const uint8_t *start = in.at;
        if (!skip(types[i], &in, 0, err))
            return false;
        arguments[i] = (struct aw_expr_argument){.value = aw_cursor_since(&in, start)};
    }
    arguments[count - 1] = (struct aw_expr_argument){.value = {in.at, aw_cursor_left(&in)}};
    return true;
}

static struct walk walk_over(const struct aw_term *term, const struct aw_datum *value)
{
    return (struct walk){.type = term->operands[0]->type, .in = aw_cursor_over(value->bytes)};
}

static bool take_item(const struct aw_term *term, struct aw_expr_workspace *work,
                      struct aw_datum *values)
{
    struct walk walk = walk_over(term, values);
    for (int64_t i = 0; i < values[1].integer && !walk.ended; i++) {
        if (!step(&walk, work->err))
            return aw_term_blame(term, work);
    }
    return aw_take_stored(term, work, walk.ended ? (struct aw_bytes){0} : walk.item, values);
}

/* Of two entries with one key the last counts, as for any reader of Avro. */
static bool take_entry(const struct aw_term *term, struct aw_expr_workspace *work,
                       struct aw_datum *values)
{
    struct aw_bytes found = {0};
    for (struct walk walk = walk_over(term, values); step(&walk, work->err);) {
        if (walk.ended)
            return aw_take_stored(term, work, found, values);
        if (aw_bytes_equal(walk.key, values[1].bytes))
            found = walk.item;
    }
    return aw_term_blame(term, work);
}

static bool take_field(const struct aw_term *term, struct aw_expr_workspace *work,
                       struct aw_datum *value)
{
    const struct aw_field *fields = term->operands[0]->type->fields;
    struct aw_cursor in = aw_cursor_over(value->bytes);
    const uint8_t *start = in.at;
    for (int64_t i = 0; i <= term->number; i++) {
        start = in.at;
        if (!skip(fields[i].type, &in, 0, work->err))
            return aw_term_blame(term, work);
    }
    return aw_take_stored(term, work, aw_cursor_since(&in, start), value);
}

static bool take_count(const struct aw_term *term, struct aw_expr_workspace *work,
                       struct aw_datum *value)
{
    struct walk walk = walk_over(term, value);
    return count_items(&walk, &value->integer, work->err) || aw_term_blame(term, work);
}

static const struct aw_term *check_container(struct aw_checker *checker,
                                             const struct aw_syntax *syntax, const char *user)
{
    const struct aw_term *whole = aw_check(checker, syntax->operands[0]);
    if (whole == NULL || whole->type->element != NULL)
        return whole;
    return AW_REFUSE(checker, syntax->token->start, "%s needs an array or a map, not %s", user,
                     aw_term_describe(checker, whole));
}

const struct aw_term *aw_check_subscript(struct aw_checker *checker, const struct aw_syntax *syntax)
{
    const struct aw_term *whole = check_container(checker, syntax, "a subscript");
    if (whole == NULL)
        return NULL;
    bool is_map = whole->type->kind == AW_MAP;
    const struct aw_term *index =
        aw_term_require(checker, aw_check(checker, syntax->operands[1]),
                        is_map ? AW_CATEGORY_TEXT : AW_CATEGORY_INTEGER,
                        is_map ? "a map's subscript" : "an array's subscript");
    struct aw_term *term =
        aw_term_stored(checker, syntax, aw_evaluate_strict, whole->type->element);
    term->operation = is_map ? take_entry : take_item;
    term->nullable = true;
    return aw_term_add(checker, term, whole) && aw_term_add(checker, term, index) ? term : NULL;
}

const struct aw_term *aw_check_field(struct aw_checker *checker, const struct aw_syntax *syntax)
{
    const struct aw_term *whole = aw_check_unread(checker, syntax->operands[0]);
    if (whole == NULL)
        return NULL;
    struct aw_expr_binding missing = {0};
    const struct aw_field *field =
        aw_find_field(checker->arena, whole->type, syntax->token->text, &missing);
    if (field == NULL)
        return aw_refuse_name(checker, syntax, syntax->token, missing);
    struct aw_term *term = aw_term_stored(checker, syntax, aw_evaluate_strict, field->type);
    term->operation = take_field;
    term->number = field - whole->type->fields;
    return aw_term_add(checker, term, whole) ? term : NULL;
}

const struct aw_term *aw_check_cardinality(struct aw_checker *checker,
                                           const struct aw_syntax *syntax)
{
    struct aw_term *term =
        aw_term_new(checker, syntax, aw_evaluate_strict, aw_type_primitive(AW_INT));
    term->operation = take_count;
    return aw_term_add(checker, term, check_container(checker, syntax, "`cardinality`")) ? term
                                                                                         : NULL;
}
