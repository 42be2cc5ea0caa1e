/* Functions of text. Those that go by characters fail on text that is not UTF-8. */
#include <stdlib.h>
#include <sys/param.h>
#include <unicase.h>
#include <unistr.h>

#include "lib/expr/characters.h"
#include "lib/expr/functions.h"
#include "lib/expr/operands.h"
#include "lib/expr/typing.h"

enum {
    MOST_CASE_GROWTH = 3 /* in UTF-8, by Unicode's stability policy */
};

static bool change_case(const struct aw_term *term, struct aw_expr_workspace *work, bool upper,
                        struct aw_bytes *text)
{
    struct aw_bytes source = *text;
    uint8_t *room = aw_buffer_reserve(aw_workspace_text(work), source.size);
    uint8_t first = upper ? 'a' : 'A';
    unsigned bits = 0;
    for (size_t i = 0; i < source.size; i++) {
        uint8_t byte = source.data[i];
        bits |= byte;
        room[i] = (uint8_t)(byte ^ ((uint8_t)(byte - first) < 26 ? 0x20U : 0));
    }
    size_t size = source.size;
    if (bits >= 0x80U) {
        if (!aw_term_check_text(term, work, source))
            return false;
        size = MOST_CASE_GROWTH * (source.size + sizeof(ucs4_t));
        room = aw_buffer_reserve(&work->text, size);
        if ((upper ? u8_toupper : u8_tolower)(source.data, source.size, NULL, NULL, room, &size) !=
            room)
            abort();
    }
    return aw_term_keep(term, work, (struct aw_bytes){room, size}, text);
}

bool aw_text_lower(const struct aw_term *term, struct aw_expr_workspace *work,
                   struct aw_datum *values)
{
    return change_case(term, work, false, &values->bytes);
}

bool aw_text_upper(const struct aw_term *term, struct aw_expr_workspace *work,
                   struct aw_datum *values)
{
    return change_case(term, work, true, &values->bytes);
}

static bool take_length(const struct aw_term *term, struct aw_expr_workspace *work,
                        struct aw_datum *value)
{
    struct aw_bytes text = value->bytes;
    bool is_text = term->operands[0]->category == AW_CATEGORY_TEXT;
    value->integer = is_text ? aw_count_characters(text) : (int64_t)text.size;
    return !is_text || aw_term_check_text(term, work, text);
}

static const struct aw_term *check_on_bytes(struct aw_checker *checker,
                                            const struct aw_syntax *syntax, aw_operation *operation,
                                            enum aw_kind result)
{
    const struct aw_term *term = aw_check_operands(checker, syntax, "?", operation, result);
    enum aw_category category = term != NULL ? term->operands[0]->category : AW_CATEGORY_NULL;
    if (category == AW_CATEGORY_TEXT || category == AW_CATEGORY_BYTES ||
        category == AW_CATEGORY_NULL)
        return term;
    aw_place_refuse(checker->expr, term->operands[0]->start, checker->err,
                    "%s needs a string or bytes, not %s", aw_syntax_name(checker, syntax),
                    aw_term_describe(checker, term->operands[0]));
    aw_error_advise(checker->err, "CAST(x AS string) gives its text form");
    return NULL;
}

const struct aw_term *aw_check_length(struct aw_checker *checker, const struct aw_syntax *syntax)
{
    return check_on_bytes(checker, syntax, take_length, AW_INT);
}

const struct aw_term *aw_check_digest(struct aw_checker *checker, const struct aw_syntax *syntax)
{
    return check_on_bytes(checker, syntax, syntax->function->operation, AW_STRING);
}

/* A bit for each code point up to the highest in a text, so that trimming takes linear time. */
static struct aw_bytes make_set(struct aw_expr_workspace *work, struct aw_bytes text)
{
    struct aw_buffer *set = aw_workspace_text(work);
    for (size_t at = 0; at < text.size;) {
        ucs4_t character = 0;
        at += (size_t)u8_mbtouc_unsafe(&character, text.data + at, text.size - at);
        if (character / 8 >= set->size) {
            size_t more = character / 8 + 1 - set->size;
            memset(aw_buffer_reserve(set, more), 0, more);
            set->size += more;
        }
        set->data[character / 8] |= (uint8_t)(1U << character % 8);
    }
    return aw_buffer_bytes(set);
}

static bool is_in_set(struct aw_bytes set, struct aw_bytes text, size_t at)
{
    ucs4_t character = 0;
    (void)u8_mbtouc_unsafe(&character, text.data + at, text.size - at);
    return character / 8 < set.size && (set.data[character / 8] & 1U << character % 8) != 0;
}

bool aw_text_trim(const struct aw_term *term, struct aw_expr_workspace *work,
                  struct aw_datum *values)
{
    struct aw_bytes text = values[0].bytes;
    struct aw_bytes characters = term->count > 1 ? values[1].bytes : aw_bytes_of_text(" ");
    if (!aw_term_check_text(term, work, text) || !aw_term_check_text(term, work, characters))
        return false;
    struct aw_bytes set = make_set(work, characters);
    size_t start = 0;
    while ((term->number & AW_LEADING) && start < text.size && is_in_set(set, text, start))
        start = aw_skip_characters(text, start, 1);
    size_t end = text.size;
    for (size_t at = end; (term->number & AW_TRAILING) && at-- > start;) {
        if (!aw_starts_character(text.data[at]))
            continue;
        if (!is_in_set(set, text, at))
            break;
        end = at;
    }
    values->bytes = aw_slice(text, start, end);
    return true;
}

bool aw_text_substr(const struct aw_term *term, struct aw_expr_workspace *work,
                    struct aw_datum *values)
{
    struct aw_bytes text = values[0].bytes;
    int64_t first = MAX(values[1].integer, 1);
    int64_t past = INT64_MAX;
    if (term->count > 2 && values[2].integer < 0)
        return AW_TERM_FAIL(term, work, "the count of `substr` is negative");
    if (term->count > 2 && __builtin_add_overflow(values[1].integer, values[2].integer, &past))
        past = INT64_MAX;
    size_t start = aw_skip_characters(text, 0, first - 1);
    values->bytes = aw_slice(text, start, aw_skip_characters(text, start, MAX(past, 1) - first));
    return aw_term_check_text(term, work, text);
}

bool aw_text_left(const struct aw_term *term, struct aw_expr_workspace *work,
                  struct aw_datum *values)
{
    struct aw_bytes text = values[0].bytes;
    int64_t count = values[1].integer;
    count = count < 0 ? aw_count_characters(text) + count : count;
    values->bytes.size = aw_skip_characters(text, 0, count);
    return aw_term_check_text(term, work, text);
}

bool aw_text_right(const struct aw_term *term, struct aw_expr_workspace *work,
                   struct aw_datum *values)
{
    struct aw_bytes text = values[0].bytes;
    int64_t count = MAX(values[1].integer, -INT64_MAX);
    int64_t dropped = count < 0 ? -count : aw_count_characters(text) - count;
    values->bytes = aw_slice(text, aw_skip_characters(text, 0, dropped), text.size);
    return aw_term_check_text(term, work, text);
}

/* Where `part` next starts, from `offset` on; or the end, as for an empty one. */
static size_t find(struct aw_bytes text, size_t offset, struct aw_bytes part)
{
    const uint8_t *found =
        part.size > 0 ? memmem(text.data + offset, text.size - offset, part.data, part.size) : NULL;
    return found != NULL ? (size_t)(found - text.data) : text.size;
}

bool aw_text_replace(const struct aw_term *term, struct aw_expr_workspace *work,
                     struct aw_datum *values)
{
    struct aw_bytes text = values[0].bytes;
    struct aw_bytes to = values[2].bytes;
    struct aw_buffer *result = aw_workspace_text(work);
    size_t start = 0;
    for (size_t end; (end = find(text, start, values[1].bytes)) < text.size;) {
        if (!aw_term_allow(term, work, result->size + end - start + to.size))
            return false;
        aw_buffer_append(result, text.data + start, end - start);
        aw_buffer_append(result, to.data, to.size);
        start = end + values[1].bytes.size;
    }
    if (start == 0)
        return true;
    aw_buffer_append(result, text.data + start, text.size - start);
    return aw_term_keep(term, work, aw_buffer_bytes(result), &values->bytes);
}

bool aw_text_split_part(const struct aw_term *term, struct aw_expr_workspace *work,
                        struct aw_datum *values)
{
    struct aw_bytes text = values[0].bytes;
    struct aw_bytes delimiter = values[1].bytes;
    int64_t position = values[2].integer;
    if (position == 0)
        return AW_TERM_FAIL(term, work, "the parts of `split_part` count from 1, or from -1");
    if (position < 0) {
        position += 2;
        for (size_t at = 0; (at = find(text, at, delimiter)) < text.size; at += delimiter.size)
            position++;
    }
    size_t start = 0;
    size_t end = find(text, start, delimiter);
    for (; position > 1 && end < text.size; position--) {
        start = end + delimiter.size;
        end = find(text, start, delimiter);
    }
    values->bytes = aw_slice(text, start, position == 1 ? end : start);
    return true;
}

bool aw_text_starts_with(const struct aw_term *term, struct aw_expr_workspace *work,
                         struct aw_datum *values)
{
    (void)term;
    (void)work;
    struct aw_bytes prefix = values[1].bytes;
    values->integer = values->bytes.size >= prefix.size &&
                      aw_bytes_equal(aw_slice(values->bytes, 0, prefix.size), prefix);
    return true;
}
