/* Values as bytes that sort as they do. The bytes may be compared across runs of the service only
 * if whoever stores them gives that format a version. */
#pragma once

#include "lib/expr/datum.h"

/* Appends the key of a value that aw_term_ordered gave, or of null. */
void aw_sort_key_write(enum aw_category category, const struct aw_datum *value,
                       struct aw_buffer *out);
