/* Regular expressions, by PCRE2, with a bound on their work. */
#pragma once

#include "lib/expr/checker.h"

enum {
    AW_PATTERN_BASE_STEPS = 5 * 1000 * 1000,
    AW_PATTERN_STEPS_PER_BYTE = 100,
    AW_REGEX_MAX_GROUP = 99,
};

/* For one operator or call on this text, however many matches it looks for. */
static inline int64_t aw_steps_allowed(struct aw_bytes text)
{
    return AW_PATTERN_BASE_STEPS + AW_PATTERN_STEPS_PER_BYTE * (int64_t)text.size;
}

/* Makes the term a user of its second operand as a pattern, with the operand at `flags` if it has
 * one there. A constant pattern is compiled now, and refused if it is bad. */
const struct aw_term *aw_regex_prepare(struct aw_checker *checker, struct aw_term *term,
                                       size_t flags, bool takes_global);

/* The matches of such a term's pattern in its first operand, from left to right. */
struct aw_search {
    const struct aw_term *term;
    struct aw_expr_workspace *work;
    const void *code;
    struct aw_bytes text;
    size_t from;    /* where the next match may start; past the end if there is none */
    bool is_global; /* the flags have `g` */
    bool found;
};

AW_MUST_USE bool aw_search_begin(struct aw_search *search, const struct aw_term *term,
                                 struct aw_expr_workspace *work, const struct aw_datum *values);

/* Sets `found`. */
AW_MUST_USE bool aw_search_next(struct aw_search *search);

/* A group of the match that was found; 0 is the whole. Absent if it took no part. */
struct aw_bytes aw_search_group(const struct aw_search *search, size_t group);

size_t aw_search_group_count(const struct aw_search *search);
