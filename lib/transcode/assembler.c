#include "lib/transcode/assembler.h"

#include "lib/reconcile/reconcile.h"
#include "lib/transcode/op.h"

/* A run of neighbouring output fields with one owner. */
struct step {
    int owner;
    size_t piece;               /* of the owner's program */
    struct aw_bytes nulls;      /* the fields, when the owner has no share */
    const char *first_required; /* a field that cannot be null, or NULL */
};

struct aw_assembler {
    struct step *steps;
    size_t step_count;
};

static bool write_null(const struct aw_type *type, struct aw_buffer *out)
{
    for (size_t i = 0; type->kind == AW_UNION && i < type->count; i++) {
        if (type->branches[i]->kind == AW_NULL) {
            aw_write_long((int64_t)i, out);
            return true;
        }
    }
    return type->kind == AW_NULL;
}

const struct aw_assembler *aw_assembler_compile(struct aw_arena *arena,
                                                const struct aw_type *output, const int *owners,
                                                size_t share_count)
{
    struct aw_assembler *assembler = aw_arena_allocate(arena, 1, sizeof *assembler);
    assembler->steps =
        aw_arena_allocate(arena, output->count + share_count, sizeof *assembler->steps);
    size_t *pieces = aw_arena_allocate(arena, share_count, sizeof *pieces);
    struct aw_buffer nulls = {0};
    for (size_t field = 0; field < output->count;) {
        struct step *step = &assembler->steps[assembler->step_count++];
        step->owner = owners[field];
        step->piece = step->owner != AW_NO_OWNER ? pieces[step->owner]++ : 0;
        for (nulls.size = 0; field < output->count && owners[field] == step->owner; field++) {
            if (!write_null(output->fields[field].type, &nulls) && step->first_required == NULL)
                step->first_required = output->fields[field].name;
        }
        const char *copy = aw_arena_copy_span(arena, aw_buffer_text(&nulls), nulls.size);
        step->nulls = (struct aw_bytes){(const uint8_t *)copy, nulls.size};
    }
    /* A share that supplies no field is still checked. */
    for (size_t share = 0; share < share_count; share++) {
        if (pieces[share] == 0)
            assembler->steps[assembler->step_count++].owner = (int)share;
    }
    aw_buffer_free(&nulls);
    return assembler;
}

static bool run_step(const struct step *step, const struct aw_share *shares, size_t limit,
                     struct aw_workspace *workspace, struct aw_buffer *out, struct aw_error *err)
{
    if (step->owner != AW_NO_OWNER && shares[step->owner].program != NULL) {
        const struct aw_share *share = &shares[step->owner];
        return aw_program_run_piece(share->program, step->piece, share->record, limit, workspace,
                                    out, err);
    }
    if (step->first_required != NULL)
        return AW_FAIL(err, AW_ERROR_CONVERSION, "field `%s`: it has no value, and cannot be null",
                       step->first_required);
    aw_buffer_append(out, step->nulls.data, step->nulls.size);
    return out->size <= limit || aw_refuse_size("result", err);
}

bool aw_assembler_run(const struct aw_assembler *assembler, const struct aw_share *shares,
                      struct aw_workspace *workspace, struct aw_buffer *out, struct aw_error *err)
{
    size_t start = out->size;
    for (size_t i = 0; i < assembler->step_count; i++) {
        if (!run_step(&assembler->steps[i], shares, start + AW_RECORD_MAX_BYTES, workspace, out,
                      err)) {
            out->size = start;
            return false;
        }
    }
    return true;
}

bool aw_share_check(struct aw_share share, struct aw_workspace *workspace,
                    struct aw_buffer *scratch, struct aw_error *err)
{
    scratch->size = 0;
    for (size_t piece = 0; piece < share.program->piece_count; piece++) {
        if (!aw_program_run_piece(share.program, piece, share.record, AW_RECORD_MAX_BYTES,
                                  workspace, scratch, err))
            return false;
    }
    return true;
}
