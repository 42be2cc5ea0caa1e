/* Records. Fields that come too early for the output are marked and passed
 * over, and copied in their turn. If one of them must change, all are written in the writer's order
 * instead, and the output is cut into segments, which are then put in order. */
#include <stdlib.h>

#include "lib/transcode/compiler.h"

/* One child of the mapping. */
struct task {
    size_t child;
    int turn;       /* its source, or that of the child before it if it reads nothing */
    bool reads;     /* whether its source takes any bytes */
    bool is_marked; /* its source is passed over, and copied later */
};

struct layout {
    struct aw_compiler *compiler;
    struct aw_builder *builder;
    const struct aw_mapping *mapping;
    size_t passed; /* sources that the cursor is past */
    struct task *tasks;
    size_t task_count;
    uint8_t *marks; /* by the source that follows, 0 for none; NULL if the output is cut */
};

static struct aw_field source_at(const struct layout *layout, size_t source)
{
    const struct aw_type *from = layout->mapping->from;
    return from->kind == AW_RECORD ? from->fields[source] : (struct aw_field){.type = from};
}

static size_t source_count(const struct layout *layout)
{
    return layout->mapping->from->kind == AW_RECORD ? layout->mapping->from->count : 1;
}

static bool is_empty(const struct layout *layout, size_t source)
{
    return aw_type_is_empty(source_at(layout, source).type, &layout->compiler->empties,
                            &layout->compiler->scratch);
}

static int compare_tasks(const void *left, const void *right)
{
    const struct task *a = left;
    const struct task *b = right;
    if (a->turn != b->turn)
        return a->turn < b->turn ? -1 : 1;
    return a->child < b->child ? -1 : 1;
}

static void plan_tasks(struct layout *layout, size_t first)
{
    int turn = AW_NO_SOURCE;
    for (size_t i = 0; i < layout->task_count; i++) {
        int source = layout->mapping->sources[first + i];
        bool reads = source != AW_NO_SOURCE && !is_empty(layout, (size_t)source);
        turn = reads ? source : turn;
        layout->tasks[i] = (struct task){.child = first + i, .turn = turn, .reads = reads};
    }
}

static const struct aw_mapping *inside_branches(const struct aw_mapping *mapping)
{
    return mapping->kind == AW_MAPPING_BRANCH ? inside_branches(mapping->children[0]) : mapping;
}

/* Whether a marked task's bytes directly follow those of the task before it, in and out. */
static bool extends_span(const struct layout *layout, size_t index)
{
    const struct task *tasks = layout->tasks;
    return index > 0 && index < layout->task_count && tasks[index].is_marked &&
           tasks[index - 1].is_marked && tasks[index].turn == tasks[index - 1].turn + 1 &&
           layout->mapping->children[tasks[index].child]->kind != AW_MAPPING_BRANCH;
}

static void need_mark(struct layout *layout, int source)
{
    if (layout->marks[source] == 0)
        layout->marks[source] = (uint8_t)++layout->compiler->mark_count;
}

/* False if the tasks cannot be done in the output's order. */
static bool plan_marks(struct layout *layout)
{
    struct aw_arena *scratch = &layout->compiler->scratch;
    bool *is_taken = aw_arena_allocate(scratch, source_count(layout), sizeof *is_taken);
    int passed = 0;
    size_t most_marks = layout->compiler->mark_count;
    for (size_t i = 0; i < layout->task_count; i++) {
        struct task *task = &layout->tasks[i];
        task->is_marked = task->reads && task->turn < passed;
        if (task->reads && !task->is_marked) {
            is_taken[task->turn] = true;
            passed = task->turn + 1;
        }
        most_marks += task->is_marked && !extends_span(layout, i) ? 2 : 0;
        /* Each mark has one place in a program, so a recursive call would overwrite it. */
        if (task->is_marked &&
            (is_taken[task->turn] || layout->compiler->checks_depth ||
             !aw_compile_keeps_bytes(layout->compiler,
                                     inside_branches(layout->mapping->children[task->child]))))
            return false;
    }
    if (most_marks >= AW_MARK_COUNT)
        return false;
    layout->marks = aw_arena_allocate(scratch, source_count(layout) + 1, sizeof *layout->marks);
    for (size_t i = 0; i < layout->task_count; i++) {
        if (layout->tasks[i].is_marked && !extends_span(layout, i))
            need_mark(layout, layout->tasks[i].turn);
        if (layout->tasks[i].is_marked && !extends_span(layout, i + 1))
            need_mark(layout, layout->tasks[i].turn + 1);
    }
    return true;
}

static bool add_mark(struct layout *layout)
{
    uint8_t mark = layout->marks != NULL ? layout->marks[layout->passed] : 0;
    if (mark != 0)
        aw_builder_add(layout->builder, (struct aw_op){.code = AW_OP_MARK, .marks = {mark}});
    return mark != 0;
}

/* Checks and drops the sources before `end`. */
static void skip_until(struct layout *layout, size_t end)
{
    bool is_dropping = false;
    for (; layout->passed < end; layout->passed++) {
        struct aw_field source = source_at(layout, layout->passed);
        bool has_bytes = !is_empty(layout, layout->passed);
        layout->builder->field = source.name;
        if (has_bytes && !is_dropping)
            aw_builder_flush(layout->builder);
        is_dropping |= has_bytes;
        add_mark(layout);
        if (has_bytes)
            aw_compile_check(layout->compiler, layout->builder, source.type);
    }
    if (is_dropping && !add_mark(layout))
        aw_builder_add(layout->builder, (struct aw_op){.code = AW_OP_DROP});
}

static bool is_read_again(const struct layout *layout, size_t index)
{
    for (size_t i = index + 1;
         i < layout->task_count && layout->tasks[i].turn == layout->tasks[index].turn; i++) {
        if (layout->tasks[i].reads)
            return true;
    }
    return false;
}

static bool compile_peek(struct layout *layout, const struct aw_mapping *child)
{
    struct aw_builder body = {.arena = layout->compiler->arena};
    bool compiled = aw_compile_mapping(layout->compiler, &body, child);
    const struct aw_routine *routine = aw_builder_close(&body);
    aw_builder_add(layout->builder, (struct aw_op){.code = AW_OP_PEEK, .routine = routine});
    return compiled;
}

/* Errors use the writer's spelling, where it has the field. */
static const char *name_of(const struct layout *layout, size_t child)
{
    const struct aw_mapping *mapping = layout->mapping;
    if (mapping->sources[child] != AW_NO_SOURCE)
        return source_at(layout, (size_t)mapping->sources[child]).name;
    return mapping->to->kind == AW_RECORD ? mapping->to->fields[child].name : NULL;
}

static bool compile_task(struct layout *layout, size_t index)
{
    struct task task = layout->tasks[index];
    const struct aw_mapping *child = layout->mapping->children[task.child];
    if (task.reads)
        skip_until(layout, (size_t)task.turn);
    const char *name = name_of(layout, task.child);
    layout->builder->field = name;
    bool peeks = task.reads && layout->marks == NULL && is_read_again(layout, index);
    bool compiled = peeks ? compile_peek(layout, child)
                          : aw_compile_mapping(layout->compiler, layout->builder, child);
    layout->passed += task.reads && !peeks;
    if (!compiled && name != NULL)
        aw_path_prepend(&layout->compiler->path, name);
    return compiled;
}

static bool starts_segment(const struct layout *layout, size_t index)
{
    return index == 0 || layout->tasks[index].child != layout->tasks[index - 1].child + 1;
}

/* The op that puts the segments in the order of their first children. */
static struct aw_op plan_permutation(const struct layout *layout, size_t first)
{
    size_t *by_child =
        aw_arena_allocate(&layout->compiler->scratch, layout->task_count, sizeof *by_child);
    size_t count = 0;
    for (size_t i = 0; i < layout->task_count; i++) {
        if (starts_segment(layout, i))
            by_child[layout->tasks[i].child - first] = ++count;
    }
    size_t *table = aw_arena_allocate(layout->compiler->arena, count, sizeof *table);
    for (size_t i = 0, placed = 0; i < layout->task_count; i++) {
        if (by_child[i] > 0)
            table[placed++] = by_child[i] - 1;
    }
    return (struct aw_op){.code = AW_OP_PERMUTE, .count = count, .table = table};
}

static void compile_span(struct layout *layout, size_t first)
{
    struct aw_builder *builder = layout->builder;
    size_t last = first;
    while (extends_span(layout, last + 1))
        last++;
    builder->field = name_of(layout, layout->tasks[first].child);
    for (const struct aw_mapping *child = layout->mapping->children[layout->tasks[first].child];
         child->kind == AW_MAPPING_BRANCH; child = child->children[0])
        aw_write_long((int64_t)child->branch, &builder->literal);
    aw_builder_flush(builder);
    aw_builder_add(builder, (struct aw_op){.code = AW_OP_SPAN,
                                           .marks = {layout->marks[layout->tasks[first].turn],
                                                     layout->marks[layout->tasks[last].turn + 1]}});
}

static bool compile_in_output_order(struct layout *layout)
{
    for (size_t i = 0; i < layout->task_count; i++) {
        if (!layout->tasks[i].is_marked && !compile_task(layout, i))
            return false;
        if (layout->tasks[i].is_marked && !extends_span(layout, i))
            compile_span(layout, i);
    }
    return true;
}

static bool compile_in_writer_order(struct layout *layout, size_t first)
{
    qsort(layout->tasks, layout->task_count, sizeof *layout->tasks, compare_tasks);
    struct aw_op permutation = plan_permutation(layout, first);
    bool is_reordered = permutation.count > 1;
    for (size_t i = 0; i < layout->task_count; i++) {
        if (is_reordered && starts_segment(layout, i))
            aw_builder_add(layout->builder, (struct aw_op){.code = AW_OP_CUT});
        if (!compile_task(layout, i))
            return false;
    }
    layout->builder->field = NULL;
    if (is_reordered) {
        aw_builder_flush(layout->builder);
        aw_builder_add(layout->builder, permutation);
    }
    return true;
}

bool aw_compile_fields(struct aw_compiler *compiler, struct aw_builder *builder,
                       const struct aw_mapping *mapping, size_t first, size_t count,
                       bool checks_rest)
{
    struct layout layout = {
        .compiler = compiler,
        .builder = builder,
        .mapping = mapping,
        .tasks = aw_arena_allocate(&compiler->scratch, count, sizeof *layout.tasks),
        .task_count = count,
    };
    plan_tasks(&layout, first);
    if (!(plan_marks(&layout) ? compile_in_output_order(&layout)
                              : compile_in_writer_order(&layout, first)))
        return false;
    if (checks_rest) {
        skip_until(&layout, source_count(&layout));
    } else {
        aw_builder_flush(builder);
        aw_builder_add(builder, (struct aw_op){.code = AW_OP_DROP_REST});
    }
    builder->field = NULL;
    return true;
}
