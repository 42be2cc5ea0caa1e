/* Checking the operands of a function or an operator. */
#pragma once

#include "lib/expr/checker.h"

/* A strict term on the syntax's operands, with its `flags` for a number. A parameter is `s` for a
 * string, `i` for an integer or `?` for anything. */
struct aw_term *aw_check_operands(struct aw_checker *checker, const struct aw_syntax *syntax,
                                  const char *parameters, aw_operation *operation,
                                  enum aw_kind result);

/* The operator or function as messages name it. */
const char *aw_syntax_name(struct aw_checker *checker, const struct aw_syntax *syntax);
