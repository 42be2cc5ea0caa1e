/* The functions that an expression can call. */
#pragma once

#include "lib/expr/checker.h"

struct aw_function {
    const char *name;
    const char *usage; /* its arguments, for messages */
    size_t fewest;
    size_t most;
    aw_check_rule *check;

    /* For aw_check_operands, if that is all its rule. */
    const char *parameters;
    enum aw_kind result;
    aw_operation *operation;
};

/* In any case. NULL if there is none. */
const struct aw_function *aw_function_named(const char *name);

/* Ends with NULL. */
const char *const *aw_function_names(struct aw_arena *arena);

aw_check_rule aw_check_coalesce, aw_check_nullif, aw_check_greatest, aw_check_least;
aw_check_rule aw_check_abs, aw_check_round, aw_check_floor, aw_check_ceil;
aw_check_rule aw_check_length, aw_check_concat_call, aw_check_concat_ws, aw_check_digest;
aw_check_rule aw_check_regexp_replace, aw_check_regexp_substr;
aw_check_rule aw_check_date_trunc, aw_check_cardinality;

aw_operation aw_text_lower, aw_text_upper, aw_text_trim, aw_text_substr, aw_text_left;
aw_operation aw_text_right, aw_text_replace, aw_text_split_part, aw_text_starts_with;
aw_operation aw_digest_sha256, aw_digest_md5;
