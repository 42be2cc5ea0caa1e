/* The output before its types are named, and what feeds each part of it:
 *
 *   slot (a path) -> form (a branch other than null) -> column (a record's field) -> slot
 *
 * A slot merges the subjects' shapes, a form their variants, and a column their strands. */
#pragma once

#include "lib/reconcile/shape.h"

struct slot {
    const struct aw_type *type;
    const struct shape **shapes; /* in order of subjects */
    size_t shape_count;
    const struct aw_type *published; /* or NULL */
    const struct form **forms;
    size_t form_count;
    bool nullable;
    size_t null_branch;
    struct aw_table form_of;       /* variant -> its entry in `forms`, if there are several */
    const struct aw_type *widened; /* of a conflict settled as text: what `widen` would give */
};

struct form {
    struct aw_type type; /* with the name that it would like */
    bool name_is_published;
    const struct variant **variants;
    size_t variant_count;
    /* One for each field. Those that `output.drop` takes follow the others, here and in
     * `type.fields`, beyond `type.count`. */
    const struct column *columns;
    size_t column_count;
    const struct slot *element;
};

struct column {
    const char *name;              /* in the inputs, after `rename` */
    const struct strand **strands; /* in order of subjects; none for a field that only stays */
    size_t strand_count;
    const struct subject **subjects; /* of each strand, close together for searching */
    bool lacking;                    /* some record has no value for it */
    bool is_source_field;
    bool is_into;  /* each strand is a side's whole record */
    bool collects; /* and the slot's one form is an array of those */
    bool is_dropped;
    bool is_computed;                 /* by `output.compute` */
    bool is_replaced;                 /* by one that is, and so dropped */
    bool has_new_source;              /* so `provenance` replaces the published one */
    int owner;                        /* at the top level: its share */
    struct drop_rule *inner_drops;    /* what `output.drop` says of its fields, or NULL */
    const json_t *provenance;         /* for `avroweld.from`, or NULL */
    const struct aw_field *published; /* or NULL */
    const struct slot *slot;
};

struct aw_reconcile_detail {
    struct aw_reconcile_request request;
    const struct subject *subjects; /* in order of inputs */
    size_t subject_count;
    const struct subject *computed; /* `output.compute`, or NULL */
    const size_t *shares;           /* of each input */
    size_t share_count;
    const struct slot *top;
};

/* Whether this is the first of the two passes that `output.compute` takes. */
static inline bool aw_is_typing_computed(const struct aw_reconcile_request *request)
{
    return request->computed.count > 0 && request->computed.items->type == NULL;
}

bool aw_computes(struct aw_computed_list computed, const char *name);

/* Whether the job adds a top-level field of this name after the selection. Accepts NULL. */
bool aw_adds_field(const struct aw_reconcile_request *request, const char *name);

/* The index in the slot's union of its form number `index`. */
static inline size_t aw_slot_branch(const struct slot *slot, size_t index)
{
    return slot->nullable && index >= slot->null_branch ? index + 1 : index;
}

/* Whether any record gives it a value. If not, it only stays because it is published. */
static inline bool aw_column_is_supplied(const struct column *column)
{
    return column->strand_count > 0 || column->is_source_field;
}

/* Whether the form takes a variant of `shape` as one value, not field by field. Debezium's decimal
 * is a record, but other decimals convert to it. */
static inline bool aw_form_converts(const struct form *form, const struct variant *variant,
                                    const struct shape *shape)
{
    return aw_type_is_leaf(&form->type) || shape->uncast != NULL || aw_type_is_leaf(variant->type);
}

/* If the slot is a string that holds other types as text, the first shape with one; else NULL. */
const struct shape *aw_slot_text_source(const struct slot *slot);

/* What a subject gives to a column, or NULL. */
const struct strand *aw_column_strand(const struct column *column, const struct subject *subject);

/* The column that holds all the fields of one of the request's inputs, or NULL. */
const struct column *aw_into_column(const struct aw_reconcile_detail *detail, size_t input);

/* The subjects of one input. */
const struct subject *aw_input_subjects(const struct aw_reconcile_detail *detail, size_t input,
                                        size_t *count);

/* The subject that has one of the request's writers. NULL, with an error, if there is no such. */
AW_MUST_USE const struct subject *aw_writer_subject(const struct aw_reconcile_detail *detail,
                                                    size_t input, size_t writer,
                                                    struct aw_error *err);

/* Folds and selects the request's inputs. Fails as aw_reconcile does. */
AW_MUST_USE bool aw_prepare_subjects(struct aw_arena *arena, struct aw_reconcile_detail *detail,
                                     struct aw_error *err);

/* Decides the output. NULL, with AW_ERROR_SCHEMA, where the policy or a limit forbids it. */
AW_MUST_USE const struct slot *
aw_merge(struct aw_arena *arena, const struct aw_reconcile_detail *detail, struct aw_error *err);

/* Decides the slot of a column that is in no record. Fails as aw_merge does. */
AW_MUST_USE bool aw_merge_column(struct aw_arena *arena, const struct aw_reconcile_detail *detail,
                                 struct column *column, struct aw_error *err);

/* The schema to publish: encoded as `top` is, with each name defined once. */
AW_MUST_USE const struct aw_type *aw_name_types(struct aw_arena *arena, const struct slot *top);
