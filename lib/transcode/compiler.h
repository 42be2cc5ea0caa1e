/* What the parts of the compiler share. */
#pragma once

#include "lib/avro/path.h"
#include "lib/transcode/builder.h"

struct aw_compiler {
    struct aw_arena *arena;
    struct aw_arena scratch;
    struct aw_table routines;      /* a record's type or mapping -> its routine */
    struct aw_table symbol_tables; /* the symbols of two enums -> struct symbol_table */
    struct aw_table empties;
    struct aw_table keepers; /* a mapping -> whether it keeps bytes */
    /* Only a recursive type can be too deep. Finding one starts a second pass that checks. */
    bool is_recursive;
    bool checks_depth;

    unsigned mark_count;
    struct aw_path path;
    struct aw_error *err;
};

/* Adds ops that check a value and leave it pending. */
void aw_compile_check(struct aw_compiler *compiler, struct aw_builder *builder,
                      const struct aw_type *type);

/* Adds ops that carry out the mapping. Fails with AW_ERROR_SCHEMA. */
AW_MUST_USE bool aw_compile_mapping(struct aw_compiler *compiler, struct aw_builder *builder,
                                    const struct aw_mapping *mapping);

/* Adds ops that write `count` of the mapping's children, from `first`. They read the whole record,
 * or without `checks_rest` only as far as they need, and then leave no input. */
AW_MUST_USE bool aw_compile_fields(struct aw_compiler *compiler, struct aw_builder *builder,
                                   const struct aw_mapping *mapping, size_t first, size_t count,
                                   bool checks_rest);

/* Whether the mapping writes just the bytes that it reads. It may be false though that is so. */
bool aw_compile_keeps_bytes(struct aw_compiler *compiler, const struct aw_mapping *mapping);
