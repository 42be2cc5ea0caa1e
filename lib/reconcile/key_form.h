/* The form in which record keys are compared: bytes that are equal when the values are.
 *
 * A key's versions fold into one type, and its own form is each field's text form in that type's
 * order. A key of another topic that is to find it takes that form, field by field. No form is the
 * start of another of the same type, and that of null is one zero byte. */
#pragma once

#include "lib/reconcile/reconcile.h"

/* Folds the writers of one input, which is borrowed. `folded->output` is the type of its keys, and
 * aw_reconciled_mapping, for input 0, leads there. Fails as aw_reconcile does. */
AW_MUST_USE bool aw_key_fold(struct aw_arena *arena, const struct aw_reconcile_input *input,
                             struct aw_reconciled *folded, struct aw_error *err);

/* From the folded type to its own form. */
const struct aw_mapping *aw_key_form(struct aw_arena *arena, const struct aw_reconciled *folded);

/* While this text stays the same for an input, so does the form of each of its keys. */
const char *aw_key_form_signature(struct aw_arena *arena, const struct aw_reconciled *folded);

struct aw_key_search {
    /* From the folded type to the other's form, followed by the fields that the other lacks. */
    const struct aw_mapping *mapping;
    /* From no bytes to what those fields must be for the keys to be equal: their defaults. */
    const struct aw_mapping *defaults;
    const char *lone_field;   /* or NULL. Only one has it, with no default, so no keys are equal */
    const char *unlike_types; /* of some field, by aw_match_unlike_types */
};

/* How a key of `folded` finds an equal one of `other`. */
struct aw_key_search aw_key_search(struct aw_arena *arena, const struct aw_reconciled *folded,
                                   const struct aw_reconciled *other);
