/* A mapping compiled to a program over bytes. Programs are immutable, and running one allocates
 * nothing once its workspace and the output buffer have grown to the largest record. */
#pragma once

#include "lib/avro/limits.h"
#include "lib/reconcile/mapping.h"

struct aw_program;

/* Scratch memory for one thread's runs. */
struct aw_workspace;
AW_MUST_USE struct aw_workspace *aw_workspace_create(void);
void aw_workspace_destroy(struct aw_workspace *workspace);

/* The program lives in `arena` and borrows the mapping's types. It takes a record's body as it
 * is framed, so a top-level `bytes` has no length prefix, read or written. */
AW_MUST_USE const struct aw_program *
aw_program_compile(struct aw_arena *arena, const struct aw_mapping *mapping, struct aw_error *err);

/* The same, but the program may leave unchecked what follows the last field that it needs. For a
 * record that another program checks whole. */
AW_MUST_USE const struct aw_program *aw_program_compile_glance(struct aw_arena *arena,
                                                               const struct aw_mapping *mapping,
                                                               struct aw_error *err);

/* Rewrites one record of the writer's schema as a record of the output schema. Appends to `out`;
 * on failure `out` is as it was, and `err` names the field and is AW_ERROR_MALFORMED,
 * AW_ERROR_CONVERSION or AW_ERROR_TOO_LARGE. */
AW_MUST_USE bool aw_program_run(const struct aw_program *program, struct aw_bytes record,
                                struct aw_workspace *workspace, struct aw_buffer *out,
                                struct aw_error *err);
