#include "lib/expr/typing.h"

#include <sys/param.h>

#include "lib/avro/temporal.h"
#include "lib/expr/cast.h"
#include "lib/expr/decimal.h"
#include "lib/expr/literal.h"

const struct aw_term *aw_term_require(struct aw_checker *checker, const struct aw_term *term,
                                      enum aw_category category, const char *user)
{
    static const struct {
        enum aw_kind kind;
        const char *words;
    } wanted[] = {
        [AW_CATEGORY_BOOLEAN] = {AW_BOOLEAN, "a boolean"},
        [AW_CATEGORY_INTEGER] = {AW_LONG, "an int or a long"},
        [AW_CATEGORY_TEXT] = {AW_STRING, "a string"},
    };
    if (term == NULL || term->category == category || term->category == AW_CATEGORY_NULL)
        return term;
    if (term->is_quoted)
        return aw_literal_as(checker, term, aw_type_primitive(wanted[category].kind));
    return AW_REFUSE(checker, term->start, "%s needs %s, not %s", user, wanted[category].words,
                     aw_term_describe(checker, term));
}

static bool integer_to_decimal(const struct aw_term *term, struct aw_expr_workspace *work,
                               struct aw_datum *value)
{
    (void)term;
    (void)work;
    value->decimal = (struct aw_decimal){.small = value->integer};
    return true;
}

static bool variable_to_decimal(const struct aw_term *term, struct aw_expr_workspace *work,
                                struct aw_datum *value)
{
    struct aw_stored_decimal stored;
    if (!aw_leaf_stored_decimal(term->operands[0]->type, value->bytes, &stored, work->err))
        return aw_term_blame(term, work);
    return aw_decimal_read(term, work, stored, &value->decimal);
}

const struct aw_term *aw_term_as_decimal(struct aw_checker *checker, const struct aw_term *term)
{
    if (term->category == AW_CATEGORY_DECIMAL || term->category == AW_CATEGORY_NULL)
        return term;
    bool is_integer = term->category == AW_CATEGORY_INTEGER;
    int digits = is_integer ? aw_whole_digits(term->type) : AW_DECIMAL_MAX_DIGITS;
    return aw_term_fold(checker, aw_term_on(checker, term,
                                            is_integer ? integer_to_decimal : variable_to_decimal,
                                            aw_decimal_type(checker->arena, digits, 0)));
}

static bool integer_to_real(const struct aw_term *term, struct aw_expr_workspace *work,
                            struct aw_datum *value)
{
    (void)term;
    (void)work;
    value->real = (double)value->integer;
    return true;
}

static bool decimal_to_real(const struct aw_term *term, struct aw_expr_workspace *work,
                            struct aw_datum *value)
{
    return aw_decimal_to_real(value->decimal, &value->real) || aw_term_overflow(term, work);
}

const struct aw_term *aw_term_as_real(struct aw_checker *checker, const struct aw_term *term)
{
    if (term->category == AW_CATEGORY_REAL || term->category == AW_CATEGORY_NULL)
        return term;
    const struct aw_type *type = aw_type_primitive(AW_DOUBLE);
    if (term->category == AW_CATEGORY_INTEGER)
        return aw_term_fold(checker, aw_term_on(checker, term, integer_to_real, type));
    term = aw_term_as_decimal(checker, term);
    return aw_term_fold(checker, aw_term_on(checker, term, decimal_to_real, type));
}

/* Stricter than aw_type_identical: values are encoded alike, and every property is true of both. */
static bool is_same_type(const struct aw_type *a, const struct aw_type *b)
{
    if (a == b || a->kind != b->kind)
        return a == b;
    json_t *first = aw_schema_to_json(a);
    json_t *second = aw_schema_to_json(b);
    bool same = json_equal(first, second);
    json_decref(first);
    json_decref(second);
    return same;
}

static const struct aw_type *common_number(struct aw_arena *arena, const struct aw_type *a,
                                           const struct aw_type *b)
{
    if (aw_type_is_real(a) || aw_type_is_real(b))
        return aw_type_primitive(a->kind == AW_FLOAT && b->kind == AW_FLOAT ? AW_FLOAT : AW_DOUBLE);
    if (aw_type_is_integer(a) && aw_type_is_integer(b))
        return aw_type_primitive(MAX(a->kind, b->kind));
    return aw_decimal_type(arena, MAX(aw_whole_digits(a), aw_whole_digits(b)),
                           MAX(a->scale, b->scale));
}

static const struct aw_type *common_time(const struct aw_type *a, const struct aw_type *b)
{
    if (aw_type_is_zoned(a) || aw_type_is_zoned(b))
        return a->kind == b->kind ? a : aw_timestamp_type(MAX(6, MAX(a->scale, b->scale)));
    if (a->logical != b->logical && a->logical != AW_LOGICAL_DATE && b->logical != AW_LOGICAL_DATE)
        return aw_timestamp_type(MAX(a->scale, b->scale));
    /* Only a labelled type has infinities. */
    return b->scale > a->scale || (b->scale == a->scale && a->label == NULL) ? b : a;
}

static const struct aw_type *common_type(struct aw_arena *arena, const struct aw_type *a,
                                         const struct aw_type *b)
{
    enum aw_category category = aw_category_of(a);
    enum aw_category other = aw_category_of(b);
    if (category == AW_CATEGORY_NULL || is_same_type(a, b))
        return b;
    if (aw_category_is_number(category) && aw_category_is_number(other))
        return common_number(arena, a, b);
    if (aw_share_a_clock(a, b))
        return common_time(a, b);
    if (category == other && category == AW_CATEGORY_VARIABLE_DECIMAL)
        return a;
    if (a->logical == AW_LOGICAL_UUID && b->logical == AW_LOGICAL_UUID)
        return aw_uuid_type();
    if (category == other && category == AW_CATEGORY_BYTES)
        return aw_type_primitive(AW_BYTES);
    if (category == other && (category == AW_CATEGORY_TEXT || category == AW_CATEGORY_BOOLEAN))
        return aw_type_primitive(a->kind);
    return NULL;
}

static bool rescale(const struct aw_term *term, struct aw_expr_workspace *work,
                    struct aw_datum *value)
{
    return aw_decimal_round(term, work, AW_ROUND_NEAREST, term->type->scale, &value->decimal);
}

static const struct aw_term *convert(struct aw_checker *checker, const struct aw_term *term,
                                     const struct aw_type *type)
{
    enum aw_category category = aw_category_of(type);
    if (term->category == AW_CATEGORY_NULL || term->type == type)
        return term;
    if (term->is_quoted)
        return aw_literal_as(checker, term, type);
    if (category == AW_CATEGORY_REAL)
        return aw_term_as_real(checker, term);
    if (category == AW_CATEGORY_DECIMAL) {
        term = aw_term_as_decimal(checker, term);
        return term->type->scale == type->scale
                   ? term
                   : aw_term_fold(checker, aw_term_on(checker, term, rescale, type));
    }
    if (aw_type_is_temporal(type) || category == AW_CATEGORY_VARIABLE_DECIMAL)
        return is_same_type(term->type, type) ? term : aw_term_cast(checker, term, term, type);
    return term;
}

/* A quoted literal takes the others' type, but not a property that may be untrue of it. */
static const struct aw_term *type_quoted(struct aw_checker *checker, const struct aw_term *quoted,
                                         const struct aw_type *type)
{
    enum aw_category category = aw_category_of(type);
    if (aw_type_is_zoned(type)) {
        const struct aw_term *zoned = aw_literal_as(checker, quoted, type);
        return zoned != NULL ? zoned : quoted; /* it is a string too */
    }
    if (category == AW_CATEGORY_NULL || category == AW_CATEGORY_ENCODED ||
        category == AW_CATEGORY_TEXT)
        return quoted;
    if (category == AW_CATEGORY_DECIMAL)
        return aw_literal_as_number(checker, quoted);
    if (category == AW_CATEGORY_INTEGER || category == AW_CATEGORY_REAL)
        type = aw_type_primitive(type->kind);
    return aw_literal_as(checker, quoted,
                         category == AW_CATEGORY_BYTES ? aw_type_primitive(AW_BYTES) : type);
}

static const struct aw_type *widen(struct aw_checker *checker, const struct aw_term **terms,
                                   size_t count, const char *user, bool takes_quoted)
{
    const struct aw_type *type = aw_type_primitive(AW_NULL);
    const struct aw_term *last = NULL;
    for (size_t i = 0; i < count; i++) {
        if (terms[i]->category == AW_CATEGORY_NULL || (terms[i]->is_quoted && !takes_quoted))
            continue;
        const struct aw_type *wider = common_type(checker->arena, type, terms[i]->type);
        if (wider == NULL && last != NULL) {
            aw_place_refuse(checker->expr, terms[i]->start, checker->err,
                            "%s needs one type, but has %s and %s", user,
                            aw_term_describe(checker, last), aw_term_describe(checker, terms[i]));
            aw_error_advise(checker->err, "convert one of them with CAST(x AS TYPE)");
        }
        if (wider == NULL)
            return NULL;
        type = wider;
        last = terms[i];
    }
    return type;
}

const struct aw_type *aw_terms_unify(struct aw_checker *checker, const struct aw_term **terms,
                                     size_t count, const char *user)
{
    const struct aw_type *type = widen(checker, terms, count, user, false);
    for (size_t i = 0; type != NULL && i < count; i++) {
        if (terms[i]->is_quoted && (terms[i] = type_quoted(checker, terms[i], type)) == NULL)
            return NULL;
    }
    type = type != NULL ? widen(checker, terms, count, user, true) : NULL;
    for (size_t i = 0; type != NULL && i < count; i++) {
        if ((terms[i] = convert(checker, terms[i], type)) == NULL)
            return NULL;
    }
    return type;
}
