/* Values from and to their Avro encoding, and to their text form. */
#pragma once

#include "lib/expr/checker.h"

/* Reads an AW_CATEGORY_ENCODED term whose type is a scalar. Any other term is given back. */
const struct aw_term *aw_term_decoded(struct aw_checker *checker, const struct aw_term *term);

/* These append a value of the term, not null. They may fail after appending a part. */
AW_MUST_USE bool aw_datum_encode(const struct aw_term *term, struct aw_expr_workspace *work,
                                 const struct aw_datum *value, struct aw_buffer *out);
AW_MUST_USE bool aw_datum_format(const struct aw_term *term, struct aw_expr_workspace *work,
                                 const struct aw_datum *value, struct aw_buffer *out);
