/* The model of an Avro schema: a graph of types in an arena. A named type is one node however
 * often it is used, so a recursive type is a cycle. */
#pragma once

#include <jansson.h>

#include "lib/base/arena.h"
#include "lib/base/buffer.h"
#include "lib/base/error.h"
#include "lib/base/table.h"

enum {
    AW_SCHEMA_MAX_BYTES = 16 * 1024 * 1024,
    AW_SCHEMA_MAX_DEPTH = 256,
    AW_SCHEMA_MAX_REFERENCES = 1000,
    AW_SCHEMA_MAX_FIELDS = 100000,   /* once named types are expanded */
    AW_SCHEMA_MAX_NAME_BYTES = 1024, /* a full name; each type in a namespace repeats it */
};

enum aw_kind {
    AW_NULL,
    AW_BOOLEAN,
    AW_INT,
    AW_LONG,
    AW_FLOAT,
    AW_DOUBLE,
    AW_BYTES,
    AW_STRING,
    AW_FIXED,
    AW_ENUM,
    AW_RECORD,
    AW_ARRAY,
    AW_MAP,
    AW_UNION,
};

enum aw_logical {
    AW_LOGICAL_NONE,
    AW_LOGICAL_OTHER, /* unknown, or invalid on its type: values count as the underlying type's */
    AW_LOGICAL_DECIMAL,
    AW_LOGICAL_BIG_DECIMAL,
    AW_LOGICAL_UUID,
    AW_LOGICAL_DATE,
    AW_LOGICAL_TIME,
    AW_LOGICAL_TIMESTAMP,
    AW_LOGICAL_LOCAL_TIMESTAMP,
};

struct aw_field {
    const char *name;
    const struct aw_type *type;
    const json_t *default_value; /* NULL for none; JSON null is a value */
    const char **aliases;
    size_t alias_count;
    const json_t *properties; /* an object with `doc`, `order` and custom keys, or NULL */
};

struct aw_type {
    enum aw_kind kind;
    enum aw_logical logical;      /* what it means, by `logicalType` or by its label */
    const char *logical_name;     /* `logicalType` as written, or NULL */
    int precision;                /* decimal */
    int scale;                    /* decimal; for times and timestamps the decimals: 3, 6 or 9 */
    const struct aw_label *label; /* its `connect.name`, if that is one of label.h's; or NULL */

    const char *name; /* the full name of a record, enum or fixed */
    const char **aliases;
    size_t alias_count;
    /* An object with every key that no member here models (`doc`, `connect.name`, an enum's
     * `default`, the parameters of an AW_LOGICAL_OTHER), or NULL. */
    const json_t *properties;

    size_t size;                   /* fixed */
    const struct aw_type *element; /* array, map */
    size_t count;                  /* of fields, symbols or branches */
    const struct aw_field *fields;
    const char **symbols;
    /* Only in an output's enum whose symbols had to change: the same, as the inputs spell them. */
    const struct aw_type *unrepaired;
    const struct aw_type **branches;
};

/* Parses leniently: bad defaults and odd names are kept. `names` maps full names to the types
 * that references defined, and gains this schema's; it may be NULL. All, JSON too, lives as long as
 * `arena`. NULL, with AW_ERROR_SCHEMA, for an invalid schema or one past the limits. */
AW_MUST_USE const struct aw_type *aw_schema_parse(struct aw_arena *arena, struct aw_bytes text,
                                                  struct aw_table *names, struct aw_error *err);

/* The schema as JSON, each named node defined at its first use. The caller owns the result. */
AW_MUST_USE json_t *aw_schema_to_json(const struct aw_type *type);

/* The shared node of a primitive kind, with no logical type. */
const struct aw_type *aw_type_primitive(enum aw_kind kind);

/* A primitive or logical type as a job file spells it: `long`, `timestamp-millis`,
 * `decimal(10,2)`. NULL, with AW_ERROR_USAGE, for anything else. */
AW_MUST_USE const struct aw_type *aw_type_from_spelling(struct aw_arena *arena, const char *text,
                                                        struct aw_error *err);

/* Appends a short form for people: `long`, `string?`, `decimal(10,2)`, `array<int>`, `record`. */
void aw_type_describe(const struct aw_type *type, struct aw_buffer *out);

/* Whether two types hold the same values with the same meaning. Docs, type names and the order
 * of symbols, branches and fields make no difference; logical types and a primitive's
 * `connect.name` do, unless the two say the same. The named branches of a union of several match by
 * full name. */
bool aw_type_identical(const struct aw_type *a, const struct aw_type *b);

/* Avro's word for a kind: `long`, `record`. */
const char *aw_kind_name(enum aw_kind kind);

/* The type's `logicalType`, or NULL. A known one follows from `logical`, `kind` and `scale`, unless
 * only a label gave those. */
const char *aw_type_logical_name(const struct aw_type *type);

/* A primitive's `connect.name`, or NULL. */
const char *aw_type_connect_name(const struct aw_type *type);

/* What follows the last dot of a full name. */
const char *aw_simple_name(const char *name);

/* What sets a branch apart in its union: its full name, or else the name of its kind. */
const char *aw_type_branch_name(const struct aw_type *type);

/* Whether the type has no parts: a primitive, a fixed or an enum. */
static inline bool aw_type_is_leaf(const struct aw_type *type)
{
    return type->kind < AW_RECORD;
}

/* Whether values of the type take no bytes. `known` remembers answers between calls. */
bool aw_type_is_empty(const struct aw_type *type, struct aw_table *known, struct aw_arena *arena);
