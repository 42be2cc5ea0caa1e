/* A whole run: its memory, its limits and its failure. */
#include <stdlib.h>

#include "lib/avro/framing.h"
#include "lib/base/memory.h"
#include "lib/transcode/run.h"

enum {
    LARGEST_PREFIX = 4, /* the bytes that the length of the largest record takes */
};

struct aw_workspace {
    struct aw_run run;
};

struct aw_workspace *aw_workspace_create(void)
{
    struct aw_workspace *workspace = aw_allocate(1, sizeof *workspace);
    workspace->run.stage = &workspace->run.record;
    return workspace;
}

void aw_workspace_destroy(struct aw_workspace *workspace)
{
    if (workspace == NULL)
        return;
    struct aw_run *run = &workspace->run;
    aw_buffer_free(&run->cuts);
    aw_buffer_free(&run->segments);
    aw_buffer_free(&run->record.bytes);
    for (struct aw_stage *stage = run->record.next, *next = NULL; stage != NULL; stage = next) {
        next = stage->next;
        aw_buffer_free(&stage->bytes);
        free(stage);
    }
    free(workspace);
}

/* `end` is where the program stopped, or NULL if it failed. */
AW_RARE static bool refuse(struct aw_run *run, const uint8_t *end, size_t start)
{
    if (end == run->end)
        aw_refuse_size("result", run->err);
    else if (end != NULL)
        aw_error_set(run->err, AW_ERROR_MALFORMED, "the record has %td bytes after its end",
                     run->end - end);
    aw_path_blame(&run->path, run->err);
    run->path.count = 0;
    run->cuts.size = 0;
    run->out->size = start;
    return false;
}

/* Puts a length before the record, borrowing the output's room. */
static AW_NEVER_INLINE void load_bare_bytes(struct aw_run *run, struct aw_bytes record)
{
    size_t start = run->out->size;
    aw_write_bytes(record, run->out);
    aw_run_load(run, run->out->data + start, run->out->size - start);
    run->out->size = start;
}

bool aw_program_run_piece(const struct aw_program *program, size_t piece, struct aw_bytes record,
                          size_t limit, struct aw_workspace *workspace, struct aw_buffer *out,
                          struct aw_error *err)
{
    if (AW_UNLIKELY(record.size > AW_RECORD_MAX_BYTES))
        return aw_refuse_size("record", err);
    size_t start = out->size;
    (void)aw_buffer_reserve(out, record.size + 2 * (size_t)AW_WIDE_COPY);
    struct aw_run *run = &workspace->run;
    run->out = out;
    run->limit = limit;
    run->empty_items = 0;
    run->err = err;
    if (AW_UNLIKELY(program->reads_bare_bytes))
        load_bare_bytes(run, record);
    else
        aw_run_load(run, aw_cursor_over(record).at, record.size);
    const uint8_t *end = aw_run_routine(run, program->pieces[piece], run->pending, 1, 0);
    return AW_LIKELY(end == run->end && run->out->size <= run->limit) || refuse(run, end, start);
}

bool aw_program_run(const struct aw_program *program, struct aw_bytes record,
                    struct aw_workspace *workspace, struct aw_buffer *out, struct aw_error *err)
{
    size_t start = out->size;
    size_t limit = start + AW_RECORD_MAX_BYTES + (program->writes_bare_bytes ? LARGEST_PREFIX : 0);
    if (!aw_program_run_piece(program, 0, record, limit, workspace, out, err))
        return false;
    if (AW_UNLIKELY(program->writes_bare_bytes))
        aw_frame_drop_length(start, out);
    return true;
}
