/* What one subject holds, with its versions folded into one graph:
 *
 *   shape (a path) -> variant (a kind of value there) -> strand (a record's field) -> shape
 *
 * Paths at which all versions use the same named types share their nodes. */
#pragma once

#include "lib/reconcile/leaf.h"
#include "lib/reconcile/reconcile.h"

/* Folding and merging follow recursive types until they repeat, which may take several turns. */
enum {
    AW_RECONCILE_MAX_DEPTH = 4 * AW_SCHEMA_MAX_DEPTH
};

struct subject {
    const struct aw_reconcile_input *input;
    size_t input_index;
    bool is_computed; /* it is `output.compute`, and none of the request's inputs */
    size_t first_writer;
    size_t writer_count;
    const struct shape *whole;
    const struct shape *selected;  /* with the computed fields */
    const struct shape *cast_only; /* side by side: what `match` paths see */
};

/* One version's type at a path. */
struct member {
    size_t writer;
    const struct aw_type *type;
    const struct aw_field *field; /* or NULL, at the top and for elements */
    const size_t *variant_of;     /* for each branch; NULL if there is one variant */
    int position;                 /* of `field` in its record */
};

struct shape {
    const struct subject *subject;
    const struct member *members; /* oldest first */
    size_t member_count;
    const struct variant **variants; /* null is none of them */
    size_t variant_count;
    bool nullable;
    bool has_union;   /* of several branches, in some version */
    bool conflicting; /* the versions differ by more than evolution allows */
    bool reshaped;    /* by the selection, here or below */
    /* After a cast the one variant is the cast's type, and this is what the members hold. */
    const struct shape *uncast;
};

struct strand {
    const char *name;     /* after `rename` */
    const char *own_name; /* in the newest version that has it */
    const char **former_names;
    size_t former_name_count;
    const struct shape *shape;
    const struct member *default_from; /* the newest with a valid default, or NULL */
    bool lacking;                      /* some version has neither the field nor a default */
    bool renamed;
    bool is_computed;
};

struct variant {
    const struct subject *subject;
    /* The newest version's, or for leaves the type that they all promote to, if there is one. */
    const struct aw_type *type;
    const struct aw_type **versions; /* the type in each that has it, oldest first */
    size_t version_count;
    struct leaves leaves; /* the same without repeats, if they are scalar */
    const struct shape *element;
    const struct strand *strands; /* in order of first appearance */
    size_t strand_count;
    struct aw_table by_own_name; /* the strands, under every name that the input has had for them */
    bool recursive;
    bool reshaped;
    bool closed;              /* `fields` lists the fields of this record */
    struct aw_table left_out; /* the names that the selection takes away */
};

/* A leaf, or Debezium's decimal with none of its fields chosen. */
static inline bool aw_variant_is_scalar(const struct variant *variant)
{
    return variant->leaves.count > 0 && !variant->reshaped;
}

/* Folds the subject's writers. With `wrap`, one that is not a record becomes a record without a
 * name, whose one field is `value`. NULL, with AW_ERROR_SCHEMA, past the limits. */
AW_MUST_USE const struct shape *aw_fold(struct aw_arena *arena, const struct subject *subject,
                                        bool wrap, struct aw_error *err);

/* The same, as if each of its writers had this type. */
AW_MUST_USE const struct shape *aw_fold_constant(struct aw_arena *arena,
                                                 const struct subject *subject,
                                                 const struct aw_type *type, struct aw_error *err);

/* One leaf type at the path of `shape`, whatever that holds. */
AW_MUST_USE struct shape *aw_shape_as_leaf(struct aw_arena *arena, const struct shape *shape,
                                           const struct aw_type *type);

/* NULL if the writer has nothing at this path. */
const struct member *aw_shape_member(const struct shape *shape, size_t writer);

const struct member *aw_shape_newest(const struct shape *shape);

/* The variant that holds a branch, other than null, of a member's own type. */
const struct variant *aw_shape_variant(const struct shape *shape, const struct member *member,
                                       size_t branch);

/* The member whose default a writer gets if it lacks the field, or NULL. */
const struct member *aw_strand_default(const struct strand *strand, size_t writer);

/* Enters a field in `table` under every name that the input has had for it. */
void aw_strand_index(const struct strand *strand, struct aw_table *table, struct aw_arena *arena);

/* Whether two shapes hold the same types, apart from nullability, docs, names and order. */
bool aw_shapes_identical(const struct shape *a, const struct shape *b);
bool aw_variants_identical(const struct variant *a, const struct variant *b);

/* For messages: `orders.web (version 3)`. */
const char *aw_writer_text(struct aw_arena *arena, const struct subject *subject, size_t writer);
