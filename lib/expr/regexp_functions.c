/* ~, regexp_replace and regexp_substr. */
#include "lib/expr/characters.h"
#include "lib/expr/functions.h"
#include "lib/expr/operands.h"
#include "lib/expr/regex.h"
#include "lib/expr/typing.h"

static bool apply_match(const struct aw_term *term, struct aw_expr_workspace *work,
                        struct aw_datum *values)
{
    struct aw_search search;
    if (!aw_search_begin(&search, term, work, values) || !aw_search_next(&search))
        return false;
    values->integer = search.found;
    return true;
}

const struct aw_term *aw_check_match(struct aw_checker *checker, const struct aw_syntax *syntax)
{
    return aw_regex_prepare(checker,
                            aw_check_operands(checker, syntax, "ss", apply_match, AW_BOOLEAN),
                            SIZE_MAX, false);
}

/* An integer argument, which may not be below `least`. `*value` stays if there is none. */
static bool take_integer(const struct aw_search *search, const struct aw_datum *values,
                         size_t index, int least, int64_t *value)
{
    const struct aw_term *term = search->term;
    if (index >= term->count || term->operands[index]->category != AW_CATEGORY_INTEGER)
        return true;
    *value = values[index].integer;
    return *value >= least || AW_TERM_FAIL(term->operands[index], search->work,
                                           "this argument must be at least %d", least);
}

/* Finds the `nth` match from the character `start` on. */
static bool find_nth(struct aw_search *search, int64_t start, int64_t nth)
{
    search->from = aw_skip_characters(search->text, 0, start - 1);
    if (start > 1 && start - 1 > aw_count_characters(search->text))
        search->from++;
    do {
        if (!aw_search_next(search))
            return false;
    } while (search->found && --nth > 0);
    return true;
}

static bool append_replacement(const struct aw_search *search, struct aw_bytes replacement,
                               struct aw_buffer *out)
{
    for (size_t i = 0; i < replacement.size; i++) {
        struct aw_bytes part = aw_slice(replacement, i, i + 1);
        uint8_t next = i + 1 < replacement.size && *part.data == '\\' ? part.data[1] : 0;
        bool is_group = next == '&' || (next >= '1' && next <= '9');
        if (is_group)
            part = aw_search_group(search, next == '&' ? 0 : (size_t)(next - '0'));
        i += is_group || next == '\\';
        if (!aw_term_allow(search->term, search->work, out->size + part.size))
            return false;
        aw_buffer_append(out, part.data, part.size);
    }
    return true;
}

static bool apply_replace(const struct aw_term *term, struct aw_expr_workspace *work,
                          struct aw_datum *values)
{
    struct aw_search search;
    if (!aw_search_begin(&search, term, work, values))
        return false;
    int64_t start = 1;
    int64_t nth = search.is_global ? 0 : 1;
    if (!take_integer(&search, values, 3, 1, &start) ||
        !take_integer(&search, values, 4, 0, &nth) || !find_nth(&search, start, nth))
        return false;
    if (!search.found)
        return true;
    struct aw_buffer *result = aw_workspace_text(work);
    const uint8_t *rest = search.text.data;
    do {
        struct aw_bytes match = aw_search_group(&search, 0);
        aw_buffer_append(result, rest, (size_t)(match.data - rest));
        rest = match.data + match.size;
        if (!append_replacement(&search, values[2].bytes, result) ||
            (nth == 0 && !aw_search_next(&search)))
            return false;
    } while (nth == 0 && search.found);
    aw_buffer_append(result, rest, (size_t)(search.text.data + search.text.size - rest));
    return aw_term_keep(term, work, aw_buffer_bytes(result), &values->bytes);
}

const struct aw_term *aw_check_regexp_replace(struct aw_checker *checker,
                                              const struct aw_syntax *syntax)
{
    /* A fourth argument that is the last is the flags, unless it is an integer. */
    struct aw_term *term = aw_check_operands(
        checker, syntax, syntax->count == 4 ? "sss?" : "sssiis", apply_replace, AW_STRING);
    if (term == NULL || term->count != 4 || term->operands[3]->category == AW_CATEGORY_INTEGER)
        return aw_regex_prepare(checker, term, 5, true);
    return aw_term_require(checker, term->operands[3], AW_CATEGORY_TEXT, "`regexp_replace`") != NULL
               ? aw_regex_prepare(checker, term, 3, true)
               : NULL;
}

static bool apply_substr(const struct aw_term *term, struct aw_expr_workspace *work,
                         struct aw_datum *values)
{
    struct aw_search search;
    int64_t start = 1;
    int64_t nth = 1;
    int64_t group = 0;
    if (!aw_search_begin(&search, term, work, values) ||
        !take_integer(&search, values, 2, 1, &start) ||
        !take_integer(&search, values, 3, 1, &nth) ||
        !take_integer(&search, values, 5, 0, &group) || !find_nth(&search, start, nth))
        return false;
    size_t groups = aw_search_group_count(&search);
    if (group > AW_REGEX_MAX_GROUP && (uint64_t)group <= groups)
        return AW_TERM_FAIL(term, work, "only groups up to %d can be taken", AW_REGEX_MAX_GROUP);
    /* As in PostgreSQL, the whole is the first group of a pattern that has none. */
    group = group == 1 && groups == 0 ? 0 : group;
    values->bytes = search.found ? aw_search_group(&search, (size_t)group) : (struct aw_bytes){0};
    values->null = values->bytes.data == NULL;
    return true;
}

const struct aw_term *aw_check_regexp_substr(struct aw_checker *checker,
                                             const struct aw_syntax *syntax)
{
    struct aw_term *term = aw_check_operands(checker, syntax, "ssiisi", apply_substr, AW_STRING);
    if (term != NULL)
        term->nullable = true;
    return aw_regex_prepare(checker, term, 4, false);
}
