/* SQL's scalar expressions: parsed once for a job, checked once for each set of types, and run for
 * each record. What is parsed or checked is immutable, lives in the arena, and borrows what it was
 * made from. Every message starts with the setting, and says where in the expression. */
#pragma once

#include "lib/avro/schema.h"

enum {
    AW_EXPR_MAX_BYTES = 64 * 1024,
    AW_EXPR_MAX_DEPTH = 100,
};

/* Parsing */

enum aw_expr_root {
    /* The caller gives the type and the value of these three. */
    AW_EXPR_ROW,
    AW_EXPR_KEY,
    AW_EXPR_EVENT,
    /* These come from struct aw_expr_record, and the last from struct aw_expr_scope. */
    AW_EXPR_TOPIC,
    AW_EXPR_PARTITION,
    AW_EXPR_OFFSET,
    AW_EXPR_TIMESTAMP,
    AW_EXPR_SCHEMA,
    AW_EXPR_OP,
    AW_EXPR_HEADER,
    AW_EXPR_VARS,
};

struct aw_expr_reference {
    enum aw_expr_root root;
    const char **path; /* the names after the root, up to any subscript; a header's name */
    size_t length;     /* 0 for `$key` alone */
    /* What follows the path: NULL for each subscript, and the names of fields. Nothing else of the
     * value is read, so its binding may leave the rest out. */
    const char **steps;
    size_t step_count;
    bool is_counted;    /* only `cardinality` reads it */
    const char *text;   /* as it is first written, for messages */
    bool only_compared; /* each use is an operand of `=`, `<>` or `nullif` */
    bool by_value;      /* some use compares it, chooses it, or takes it as a number or a time */
};

/* Appends bytes that are equal for two references that read the same. */
void aw_expr_reference_key(const struct aw_expr_reference *reference, struct aw_buffer *key);

struct aw_expr {
    const char *setting;
    const char *text;
    const struct aw_expr_reference *references; /* distinct, in order of first use */
    size_t reference_count;
    bool is_bare_path; /* it is references[0] and no more, and that is of the row, key or event */
    const struct aw_syntax *syntax;
};

/* Copies both texts. NULL, with AW_ERROR_USAGE, for bad syntax or an unknown function or type. */
AW_MUST_USE const struct aw_expr *aw_expr_parse(struct aw_arena *arena, const char *setting,
                                                struct aw_bytes text, struct aw_error *err);

/* The same for a half of a `match`, where a plain dotted path is a path even if it is a keyword. */
AW_MUST_USE const struct aw_expr *aw_expr_parse_match(struct aw_arena *arena, const char *setting,
                                                      struct aw_bytes text, struct aw_error *err);

/* As the last, for a term of `order_by`, whose value is compared. */
AW_MUST_USE const struct aw_expr *aw_expr_parse_order(struct aw_arena *arena, const char *setting,
                                                      struct aw_bytes text, struct aw_error *err);

/* Checking */

/* What the caller knows of a reference. Zero will do for any root after AW_EXPR_EVENT. */
struct aw_expr_binding {
    const struct aw_type *type; /* nullable if a parent is; NULL if a name is unknown */
    size_t unknown;             /* then, that name's index in the path */
    const char *const *known; /* and the names that could stand there, ending with NULL; or NULL */
    const char *refusal;      /* or why it may not be used: "needs `key_format`" */
};

/* Follows the reference's path down from `root`, through records that may be null. */
struct aw_expr_binding aw_expr_bind(struct aw_arena *arena, const struct aw_type *root,
                                    const struct aw_expr_reference *reference);

struct aw_expr_var {
    const char *name;
    const char *value; /* a secret: no message shows it, or anything made from it */
};

struct aw_expr_scope {
    const struct aw_expr_binding *bindings; /* one for each reference */
    const struct aw_expr_var *vars;
    size_t var_count;
    const char *placeholder; /* Debezium's, or NULL. Quoted, it compares with bytes as its own */
    bool may_lack_op;        /* some rows come of no event, so `$op` is nullable */
    bool is_condition;       /* the result must be a boolean */
};

struct aw_expr_program;

/* NULL, with AW_ERROR_USAGE, for an unknown name or a wrong type. */
AW_MUST_USE const struct aw_expr_program *aw_expr_check(struct aw_arena *arena,
                                                        const struct aw_expr *expr,
                                                        const struct aw_expr_scope *scope,
                                                        struct aw_error *err);

/* A bare path has its binding's type. Any other is T, or ["null", T] if it can be null; that of
 * `null` alone is null. */
const struct aw_type *aw_expr_type(const struct aw_expr_program *program);

/* Running */

struct aw_expr_argument {
    /* Checked Avro, in exactly the binding's type: a union has its index, and bytes their length.
     * Absent is null, whatever the type. */
    struct aw_bytes value;
    /* The value is Debezium's placeholder. `=`, `<>` and `nullif` may look at it. Any other use
     * that is evaluated, or a `nullif` that passes it on, fails with AW_ERROR_UNAVAILABLE. */
    bool unavailable;
};

/* Cuts `count` values, which are encoded one after another in the given types, into arguments. */
AW_MUST_USE bool aw_expr_split(const struct aw_type *const *types, size_t count,
                               struct aw_bytes values, struct aw_expr_argument *arguments,
                               struct aw_error *err);

/* Only what the expression refers to is read. */
struct aw_expr_record {
    const struct aw_expr_argument *arguments; /* one for each reference */
    struct aw_bytes topic;
    struct aw_bytes schema; /* absent is null, as for a tombstone */
    struct aw_bytes op;     /* likewise */
    int32_t partition;
    int64_t offset;
    int64_t timestamp_ms; /* -1 for none */
    /* The value of the last header of that name, or absent. May be NULL if there are none. */
    struct aw_bytes (*header)(const void *headers, const char *name);
    const void *headers;
};

/* Scratch memory for one thread's runs, of any programs. Once it has grown, they allocate nothing.
 */
struct aw_expr_workspace;
AW_MUST_USE struct aw_expr_workspace *aw_expr_workspace_create(void);
void aw_expr_workspace_destroy(struct aw_expr_workspace *workspace);

enum aw_expr_result {
    AW_EXPR_FAILED, /* AW_ERROR_EXPRESSION, _UNAVAILABLE or _MALFORMED; `out` is as it was */
    AW_EXPR_NULL,
    AW_EXPR_VALUE,
};

/* For a condition. Null is not true. */
AW_MUST_USE bool aw_expr_test(const struct aw_expr_program *program,
                              const struct aw_expr_record *record,
                              struct aw_expr_workspace *workspace, bool *is_true,
                              struct aw_error *err);

/* The rest append to `out`, which must not hold the arguments. */

/* The Avro encoding in aw_expr_type. An absent argument can give a null that the type does not
 * hold; then nothing is appended. */
AW_MUST_USE enum aw_expr_result aw_expr_encode(const struct aw_expr_program *program,
                                               const struct aw_expr_record *record,
                                               struct aw_expr_workspace *workspace,
                                               struct aw_buffer *out, struct aw_error *err);

/* The text form; nothing for null. */
AW_MUST_USE enum aw_expr_result aw_expr_format(const struct aw_expr_program *program,
                                               const struct aw_expr_record *record,
                                               struct aw_expr_workspace *workspace,
                                               struct aw_buffer *out, struct aw_error *err);

/* Fails with AW_ERROR_USAGE unless the result has an order, as a record or an array has not. */
AW_MUST_USE bool aw_expr_check_sortable(const struct aw_expr_program *program,
                                        struct aw_error *err);

/* Bytes that memcmp orders as `<` does the values, nulls last. None is a prefix of another, so
 * they can be joined, or inverted to descend. They stay the same when an int becomes a long or a
 * decimal, a float a double, or a scale or a unit changes. */
AW_MUST_USE enum aw_expr_result aw_expr_sort_key(const struct aw_expr_program *program,
                                                 const struct aw_expr_record *record,
                                                 struct aw_expr_workspace *workspace,
                                                 struct aw_buffer *out, struct aw_error *err);
