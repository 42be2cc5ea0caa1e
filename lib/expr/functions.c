#include "lib/expr/functions.h"

#include "lib/expr/operands.h"

#define RULE(rule) .check = (rule)
#define SIMPLE(parameters, result, operation) check_simple, parameters, result, operation

static const struct aw_term *check_simple(struct aw_checker *checker,
                                          const struct aw_syntax *syntax)
{
    const struct aw_function *function = syntax->function;
    return aw_check_operands(checker, syntax, function->parameters, function->operation,
                             function->result);
}

static const struct aw_function functions[] = {
    {"coalesce", "VALUE, ...", 1, SIZE_MAX, RULE(aw_check_coalesce)},
    {"nullif", "VALUE, OTHER", 2, 2, RULE(aw_check_nullif)},
    {"greatest", "VALUE, ...", 1, SIZE_MAX, RULE(aw_check_greatest)},
    {"least", "VALUE, ...", 1, SIZE_MAX, RULE(aw_check_least)},
    {"abs", "NUMBER", 1, 1, RULE(aw_check_abs)},
    {"round", "NUMBER[, PLACES]", 1, 2, RULE(aw_check_round)},
    {"floor", "NUMBER", 1, 1, RULE(aw_check_floor)},
    {"ceil", "NUMBER", 1, 1, RULE(aw_check_ceil)},
    {"lower", "TEXT", 1, 1, SIMPLE("s", AW_STRING, aw_text_lower)},
    {"upper", "TEXT", 1, 1, SIMPLE("s", AW_STRING, aw_text_upper)},
    {"length", "TEXT", 1, 1, RULE(aw_check_length)},
    {"trim", "TEXT[, CHARACTERS]", 1, 2, SIMPLE("ss", AW_STRING, aw_text_trim)},
    {"substr", "TEXT, START[, COUNT]", 2, 3, SIMPLE("sii", AW_STRING, aw_text_substr)},
    {"left", "TEXT, COUNT", 2, 2, SIMPLE("si", AW_STRING, aw_text_left)},
    {"right", "TEXT, COUNT", 2, 2, SIMPLE("si", AW_STRING, aw_text_right)},
    {"replace", "TEXT, FROM, TO", 3, 3, SIMPLE("sss", AW_STRING, aw_text_replace)},
    {"split_part", "TEXT, DELIMITER, N", 3, 3, SIMPLE("ssi", AW_STRING, aw_text_split_part)},
    {"starts_with", "TEXT, PREFIX", 2, 2, SIMPLE("ss", AW_BOOLEAN, aw_text_starts_with)},
    {"concat", "VALUE, ...", 1, SIZE_MAX, RULE(aw_check_concat_call)},
    {"concat_ws", "SEPARATOR, VALUE, ...", 2, SIZE_MAX, RULE(aw_check_concat_ws)},
    {"regexp_replace", "TEXT, PATTERN, REPLACEMENT[, START[, N]][, FLAGS]", 3, 6,
     RULE(aw_check_regexp_replace)},
    {"regexp_substr", "TEXT, PATTERN[, START[, N[, FLAGS[, GROUP]]]]", 2, 6,
     RULE(aw_check_regexp_substr)},
    {"date_trunc", "UNIT, TIMESTAMP", 2, 2, RULE(aw_check_date_trunc)},
    {"cardinality", "ARRAY", 1, 1, RULE(aw_check_cardinality)},
    {"sha256", "TEXT", 1, 1, RULE(aw_check_digest), .operation = aw_digest_sha256},
    {"md5", "TEXT", 1, 1, RULE(aw_check_digest), .operation = aw_digest_md5},
};

const struct aw_function *aw_function_named(const char *name)
{
    for (size_t i = 0; i < AW_COUNT_OF(functions); i++) {
        if (aw_same_word(aw_bytes_of_text(name), functions[i].name))
            return &functions[i];
    }
    return NULL;
}

const char *const *aw_function_names(struct aw_arena *arena)
{
    const char **names = aw_arena_allocate(arena, AW_COUNT_OF(functions) + 2, sizeof *names);
    for (size_t i = 0; i < AW_COUNT_OF(functions); i++)
        names[i] = functions[i].name;
    names[AW_COUNT_OF(functions)] = "header"; /* which is a reference to the parser */
    return names;
}

const struct aw_term *aw_check_call(struct aw_checker *checker, const struct aw_syntax *syntax)
{
    return syntax->function->check(checker, syntax);
}
