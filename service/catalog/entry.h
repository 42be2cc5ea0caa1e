/* From a draft to the programs for one writer schema. */
#pragma once

#include "service/catalog/draft.h"

/* Sets the entry's programs, which live in the draft's arena. `input` and `writer` count in the
 * part's request. On failure the entry has no `program`. */
AW_MUST_USE bool entry_compile(struct draft *draft, enum catalog_part part, size_t input,
                               size_t writer, struct catalog_entry *entry, struct aw_error *err);
