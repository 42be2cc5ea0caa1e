/* The defaults that a mapping writes for fields that its writer lacks. */
#pragma once

#include "lib/reconcile/mapping.h"

/* Adds a key to the object `set` for each default but null, made of `reader`, the field's place in
 * its record, and the value. */
void aw_note_used_defaults(const struct aw_mapping *mapping, const char *reader, json_t *set);
