/* Writes one output record from the fields that the programs of an input and its sides yield. */
#pragma once

#include "lib/transcode/program.h"

struct aw_assembler;

/* The share of a row that the input, or one side, supplies. With no program, its fields are null.
 */
struct aw_share {
    const struct aw_program *program;
    struct aw_bytes record;
};

/* `owners` is as in struct aw_reconciled. The assembler lives in `arena`. */
AW_MUST_USE const struct aw_assembler *aw_assembler_compile(struct aw_arena *arena,
                                                            const struct aw_type *output,
                                                            const int *owners, size_t share_count);

/* Takes `share_count` shares. Appends to `out`, and fails as aw_program_run does. */
AW_MUST_USE bool aw_assembler_run(const struct aw_assembler *assembler,
                                  const struct aw_share *shares, struct aw_workspace *workspace,
                                  struct aw_buffer *out, struct aw_error *err);

/* Fails if the share, which has a program, would fail aw_assembler_run. Overwrites `scratch`. */
AW_MUST_USE bool aw_share_check(struct aw_share share, struct aw_workspace *workspace,
                                struct aw_buffer *scratch, struct aw_error *err);
