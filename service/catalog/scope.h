/* Expressions as one draft has checked them. A scope says what their names mean, and gathers the
 * values that they read, so that one pass over a record serves them all. Make every scope, and
 * check its expressions, while drafting; service/operators/evaluator.h runs them. */
#pragma once

#include "lib/reconcile/projection.h"
#include "lib/transcode/program.h"
#include "service/job/job.h"

/* The values that a scope reads from one run of bytes: a share of the row, the key or the event. */
struct scope_source {
    enum aw_expr_root root;
    size_t share;
    size_t number; /* among the draft's sources, and so in `catalog_entry.projections` */
    struct aw_found *values;
    const struct aw_type **types; /* of the same, as the next */
    const struct aw_expr_reference **references;
    size_t count;
};

struct scope {
    struct scopes *owner;
    /* The draft's inputs whose records it is run on, which give `$key` and `$event` their types. */
    struct aw_input_range inputs;
    const struct aw_reconciled *row; /* NULL if its fields are those inputs' own */
    size_t share_count;              /* of `row`, that it sees */
    struct scope_source *sources;
    size_t source_count;
    struct aw_table places; /* by root and path */
};

struct scope_place {
    size_t source;
    size_t value;
};

struct checked_expr {
    const struct aw_expr *expr;
    const struct aw_expr_program *program;
    const struct scope_place *places; /* for each reference to the row, the key or the event */
};

/* All of a draft's. */
struct scopes {
    struct aw_arena *arena;
    const struct job *job;
    /* By root: the draft's inputs, with their values, keys or events as writers. A root that has
     * none here is refused. */
    struct aw_folded folded[AW_EXPR_EVENT + 1];
    const char **placeholders;      /* by input; NULL for one without `unwrap` */
    const bool *has_key;            /* by input: whether its keys are read */
    const struct aw_expr_var *vars; /* the job's, once an expression is checked */
    struct scope **items;
    size_t count;
    size_t source_count;
    const char **warnings; /* of the expressions checked so far */
    size_t warning_count;
};

/* The own fields of some inputs, selected or not. `folded[AW_EXPR_ROW]` must be set. */
AW_MUST_USE struct scope *scope_of_inputs(struct scopes *scopes, struct aw_input_range inputs);

/* The row's first `share_count` shares, by output names. All of them include `output.compute`. */
AW_MUST_USE struct scope *scope_of_row(struct scopes *scopes, const struct aw_reconciled *row,
                                       struct aw_input_range stream, size_t share_count);

/* NULL, with AW_ERROR_USAGE for an unknown name or a wrong type, or with AW_ERROR_SCHEMA. */
AW_MUST_USE const struct checked_expr *scope_check(struct scope *scope, const struct aw_expr *expr,
                                                   bool is_condition, struct aw_error *err);

/* For the scope of one input. Appends text that differs whenever the type of a value that it reads
 * does, or the default that stands in for it in one of the input's writers. */
void scope_describe_types(const struct scope *scope, size_t input, size_t writer_count,
                          struct aw_buffer *out);

/* One writer schema of a root. */
struct scope_writer {
    enum aw_expr_root root;
    size_t input;
    size_t writer;
    size_t share; /* for AW_EXPR_ROW; that of `output.compute` has no input or writer */
};

/* The mapping from the writer to a source's values; NULL if the source does not read it, or reads
 * a collected array. */
const struct aw_mapping *scope_projection(const struct scope *scope,
                                          const struct scope_source *source,
                                          struct scope_writer writer);

/* Sets, of the `source_count` programs, those that read this writer. */
AW_MUST_USE bool scopes_compile(const struct scopes *scopes, struct scope_writer writer,
                                const struct aw_program **programs, struct aw_error *err);
