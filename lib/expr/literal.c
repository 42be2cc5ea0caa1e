#include "lib/expr/literal.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "lib/avro/temporal.h"
#include "lib/expr/codec.h"
#include "lib/expr/value_type.h"

static struct aw_term *literal_at(struct aw_checker *checker, const struct aw_term *place,
                                  const struct aw_type *type, struct aw_datum value)
{
    struct aw_term *term = aw_term_at(checker, place, aw_evaluate_literal, type);
    term->literal = value;
    return term;
}

static struct aw_bytes keep(struct aw_checker *checker, const struct aw_buffer *buffer)
{
    void *copy = aw_arena_allocate(checker->arena, buffer->size + 1, 1);
    return (struct aw_bytes){memcpy(copy, buffer->data, buffer->size), buffer->size};
}

/* From the type's text form; NULL, with no error, if it is none. */
static const struct aw_term *from_text(struct aw_checker *checker, const struct aw_term *place,
                                       const struct aw_type *type, struct aw_bytes text)
{
    struct aw_buffer *encoding = aw_workspace_text(checker->workspace);
    if (!aw_leaf_parse(type, text, encoding))
        return NULL;
    struct aw_term *term =
        literal_at(checker, place, type, (struct aw_datum){.bytes = keep(checker, encoding)});
    term->category = AW_CATEGORY_ENCODED;
    return aw_term_fold(checker, aw_term_decoded(checker, term));
}

static const struct aw_term *from_decimal(struct aw_checker *checker, const struct aw_term *place,
                                          struct aw_bytes text)
{
    struct aw_number number;
    if (!aw_number_parse(&number, text))
        return NULL;
    const uint8_t *point = memchr(text.data, '.', text.size);
    int written = 0;
    while (point != NULL && point + written + 1 < text.data + text.size &&
           point[written + 1] <= '9')
        written++;
    int scale = MAX(written, -number.exponent);
    int whole = MAX(0, number.count + number.exponent);
    if (whole + scale > AW_DECIMAL_MAX_DIGITS)
        return NULL;
    return from_text(checker, place, aw_decimal_type(checker->arena, whole, scale), text);
}

/* Takes the nearest value, where a CAST would want an exact one. */
static const struct aw_term *from_real(struct aw_checker *checker, const struct aw_term *place,
                                       const struct aw_type *type, struct aw_bytes text)
{
    struct aw_number number;
    struct aw_datum value = {0};
    if (!aw_number_parse(&number, text))
        return from_text(checker, place, type, text);
    (void)aw_number_to_real(&number, type->kind == AW_FLOAT, &value.real);
    if (isinf(value.real) || (value.real == 0 && number.count > 0))
        return NULL;
    return literal_at(checker, place, type, value);
}

static const struct aw_term *check_number(struct aw_checker *checker, const struct aw_term *place,
                                          const struct aw_syntax *syntax)
{
    const char *digits = syntax->token->text;
    struct aw_bytes text = aw_bytes_of_text(
        aw_arena_printf(checker->arena, "%s%s", syntax->negative ? "-" : "", digits));
    const struct aw_term *term = NULL;
    if (strpbrk(digits, "eE") != NULL) {
        term = from_real(checker, place, aw_type_primitive(AW_DOUBLE), text);
    } else {
        for (enum aw_kind kind = AW_INT; kind <= AW_LONG && !term && !strchr(digits, '.'); kind++)
            term = from_text(checker, place, aw_type_primitive(kind), text);
        term = term != NULL ? term : from_decimal(checker, place, text);
    }
    return term != NULL ? term
                        : AW_REFUSE(checker, place->start,
                                    "the number is out of a double's range, or has over %d digits",
                                    AW_DECIMAL_MAX_DIGITS);
}

const struct aw_term *aw_check_literal(struct aw_checker *checker, const struct aw_syntax *syntax)
{
    enum aw_kind kind = syntax->kind == AW_SYNTAX_QUOTED ? AW_STRING : AW_BOOLEAN;
    kind = syntax->kind == AW_SYNTAX_NULL ? AW_NULL : kind;
    struct aw_term *term =
        aw_term_new(checker, syntax, aw_evaluate_literal, aw_type_primitive(kind));
    term->nullable = term->literal.null = kind == AW_NULL;
    term->is_quoted = kind == AW_STRING;
    if (term->is_quoted)
        term->literal.bytes = aw_bytes_of_text(syntax->token->text);
    else
        term->literal.integer = syntax->kind == AW_SYNTAX_TRUE;
    return syntax->kind == AW_SYNTAX_NUMBER ? check_number(checker, term, syntax) : term;
}

static const struct aw_term *refuse(struct aw_checker *checker, const struct aw_term *quoted,
                                    const struct aw_type *type)
{
    struct aw_error cause;
    (void)aw_leaf_refuse(aw_type_is_zoned(type) ? aw_timestamp_type(6) : type,
                         quoted->literal.bytes, &cause);
    return AW_REFUSE(checker, quoted->start, "%s", cause.message);
}

static bool parse_with(struct aw_checker *checker, struct aw_bytes text, const char *rest,
                       __int128_t *nanos)
{
    struct aw_buffer *whole = aw_workspace_text(checker->workspace);
    aw_buffer_append(whole, text.data, text.size);
    aw_buffer_append_text(whole, rest);
    return aw_zoned_nanos(aw_buffer_bytes(whole), nanos);
}

/* As in PostgreSQL, a timestamp may leave out its zone, which is UTC, or its whole time. */
static bool parse_nanos(struct aw_checker *checker, const struct aw_type *type,
                        struct aw_bytes text, __int128_t *nanos)
{
    static const struct aw_type time = {.kind = AW_LONG, .logical = AW_LOGICAL_TIME, .scale = 9};
    int64_t value = 0;
    if (type->logical == AW_LOGICAL_TIME) {
        bool parsed = aw_temporal_parse(&time, text, &value);
        *nanos = value;
        return parsed && value >= 0 && value <= aw_temporal_day(&time);
    }
    bool is_infinity = text.size > 0 && text.data[text.size - 1] == 'y';
    return parse_with(checker, text, "T00:00Z", nanos) ||
           (type->logical != AW_LOGICAL_DATE && parse_with(checker, text, "Z", nanos)) ||
           ((is_infinity || aw_type_meets_utc(type)) && aw_zoned_nanos(text, nanos)) ||
           (type->logical == AW_LOGICAL_LOCAL_TIMESTAMP && text.size > 0 &&
            text.data[text.size - 1] == 'Z' && aw_zoned_nanos(text, nanos));
}

static const struct aw_term *from_time(struct aw_checker *checker, const struct aw_term *quoted,
                                       const struct aw_type *type)
{
    struct aw_bytes text = quoted->literal.bytes;
    struct aw_datum value = {0};
    __int128_t nanos = 0;
    if (!parse_nanos(checker, type, text, &nanos))
        return NULL;
    if (aw_type_is_zoned(type)) {
        __int128_t as_written = 0;
        if (aw_zoned_nanos(text, &as_written))
            return literal_at(checker, quoted, type, quoted->literal);
        if (!aw_temporal_from_nanos(aw_timestamp_type(6), nanos, &value.integer))
            return NULL;
        struct aw_buffer *full = aw_workspace_text(checker->workspace);
        aw_temporal_format(aw_timestamp_type(6), value.integer, full);
        return literal_at(checker, quoted, type, (struct aw_datum){.bytes = keep(checker, full)});
    }
    if (!aw_temporal_from_nanos(type, nanos, &value.integer) ||
        (type->kind == AW_INT && value.integer != (int32_t)value.integer))
        return from_text(checker, quoted, type, text);
    return literal_at(checker, quoted, type, value);
}

static const struct aw_term *from_boolean(struct aw_checker *checker, const struct aw_term *quoted,
                                          const struct aw_type *type)
{
    static const char *const words[] = {"false", "true", "f",   "t",  "no", "yes",
                                        "n",     "y",    "off", "on", "0",  "1"};
    for (size_t i = 0; i < AW_COUNT_OF(words); i++) {
        if (aw_same_word(quoted->literal.bytes, words[i]))
            return literal_at(checker, quoted, type, (struct aw_datum){.integer = i % 2 == 1});
    }
    return NULL;
}

static const struct aw_term *from_bytes(struct aw_checker *checker, const struct aw_term *quoted)
{
    const struct aw_type *type = aw_type_primitive(AW_BYTES);
    const char *text = (const char *)quoted->literal.bytes.data;
    if (aw_same_name(text, checker->scope->placeholder))
        return literal_at(checker, quoted, type, quoted->literal);
    if (strncmp(text, "\\x", 2) != 0)
        return from_text(checker, quoted, type, quoted->literal.bytes);
    struct aw_buffer *bytes = aw_workspace_text(checker->workspace);
    if (strlen(text) % 2 != 0 || strspn(text + 2, "0123456789abcdefABCDEF") != strlen(text + 2))
        return NULL;
    for (text += 2; *text != '\0'; text += 2)
        aw_buffer_append_byte(bytes, (uint8_t)strtol((char[]){text[0], text[1], 0}, NULL, 16));
    return literal_at(checker, quoted, type, (struct aw_datum){.bytes = keep(checker, bytes)});
}

const struct aw_term *aw_literal_as(struct aw_checker *checker, const struct aw_term *quoted,
                                    const struct aw_type *type)
{
    const struct aw_term *term = NULL;
    if (aw_type_is_temporal(type) || aw_type_is_zoned(type))
        term = from_time(checker, quoted, type);
    else if (aw_type_is_real(type))
        term = from_real(checker, quoted, type, quoted->literal.bytes);
    else if (type->kind == AW_BOOLEAN)
        term = from_boolean(checker, quoted, type);
    else if (aw_category_of(type) == AW_CATEGORY_BYTES)
        term = from_bytes(checker, quoted);
    else
        term = from_text(checker, quoted, type, quoted->literal.bytes);
    return term != NULL ? term : refuse(checker, quoted, type);
}

const struct aw_term *aw_literal_as_number(struct aw_checker *checker, const struct aw_term *quoted)
{
    const struct aw_term *term = from_decimal(checker, quoted, quoted->literal.bytes);
    return term != NULL ? term
                        : AW_REFUSE(checker, quoted->start, "%s is no decimal",
                                    aw_term_describe(checker, quoted));
}

const struct aw_term *aw_literal_beside(struct aw_checker *checker, const struct aw_term *quoted,
                                        const struct aw_type *type)
{
    if (aw_type_is_decimal(type))
        return aw_literal_as_number(checker, quoted);
    if (aw_type_is_temporal(type) || aw_type_is_zoned(type)) {
        struct aw_term *term = literal_at(checker, quoted, type, (struct aw_datum){0});
        term->category = AW_CATEGORY_NANOS;
        return parse_nanos(checker, type, quoted->literal.bytes, &term->literal.nanos)
                   ? term
                   : refuse(checker, quoted, type);
    }
    enum aw_category category = aw_category_of(type);
    if (category == AW_CATEGORY_NULL || category == AW_CATEGORY_ENCODED || aw_type_is_text(type))
        return quoted;
    return aw_literal_as(checker, quoted,
                         category == AW_CATEGORY_INTEGER ? aw_type_primitive(AW_LONG) : type);
}
