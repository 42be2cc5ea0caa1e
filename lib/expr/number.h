/* What arithmetic and the functions of one number share. */
#pragma once

#include "lib/expr/checker.h"

/* Fails, and says that `user` needs a number, unless the term is one or is null. */
AW_MUST_USE bool aw_require_number(struct aw_checker *checker, const struct aw_term *term,
                                   const char *user);
