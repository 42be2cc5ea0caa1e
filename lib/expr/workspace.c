#include <stdalign.h>
#include <stdlib.h>

#include "lib/base/memory.h"
#include "lib/expr/datum.h"

enum {
    FIRST_CAPACITY = 4096
};

struct aw_expr_workspace *aw_expr_workspace_create(void)
{
    struct aw_expr_workspace *work = aw_allocate(1, sizeof *work);
    work->capacity = FIRST_CAPACITY;
    work->room = aw_allocate(work->capacity, 1);
    (void)aw_buffer_reserve(&work->text, 1);
    (void)aw_buffer_reserve(&work->spare, 1);
    for (size_t i = 0; i < AW_COUNT_OF(work->numbers); i++)
        mpz_init(work->numbers[i]);
    return work;
}

void aw_expr_workspace_destroy(struct aw_expr_workspace *workspace)
{
    if (workspace == NULL)
        return;
    for (size_t i = 0; i < AW_COUNT_OF(workspace->numbers); i++)
        mpz_clear(workspace->numbers[i]);
    aw_arena_free(&workspace->lasting);
    aw_buffer_free(&workspace->text);
    aw_buffer_free(&workspace->spare);
    aw_arena_free(&workspace->overflow);
    free(workspace->room);
    free(workspace);
}

static AW_RARE void grow(struct aw_expr_workspace *work)
{
    aw_arena_free(&work->overflow);
    free(work->room);
    work->capacity = work->used + work->used / 2;
    work->room = aw_allocate(work->capacity, 1);
}

void aw_workspace_begin(struct aw_expr_workspace *work, const struct aw_expr *expr,
                        const struct aw_expr_record *record, size_t limit, struct aw_error *err)
{
    if (AW_UNLIKELY(work->used > work->capacity))
        grow(work);
    work->used = 0;
    work->limit = limit;
    work->expr = expr;
    work->record = record;
    work->err = err;
}

void *aw_workspace_take(struct aw_expr_workspace *work, size_t size)
{
    if (AW_UNLIKELY(size > work->limit - work->used))
        return NULL;
    size_t start = work->used;
    work->used += (size + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    if (AW_UNLIKELY(work->used > work->capacity))
        return aw_arena_allocate(&work->overflow, size, 1);
    return work->room + start;
}
