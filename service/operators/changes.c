#include "service/operators/changes.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "lib/base/memory.h"
#include "service/operators/view_rows.h"

enum {
    KIB = 1024
};

struct changes {
    struct stream_operator last;
    struct view_rows rows;
    struct changes_setup setup;
    const struct job *job;
    struct aw_view view;
    struct view_loader loader;
    struct view_writer writer;
    struct view_on_disk disk; /* zero if the state is in memory */
    struct side_listener {
        struct aw_view *view;
        size_t side;
    } * listeners;

    struct aw_arena arena;
    struct aw_table key_signatures; /* by input; those under which the rows' ids were made */
    bool has_stale_keys;
};

static struct changes *changes_of(struct stream_operator *last)
{
    return (struct changes *)last;
}

static enum operator_result write_rows(struct stream_operator *last, struct row *rows,
                                       size_t *count, struct aw_error *err)
{
    return view_rows_write(&changes_of(last)->rows, rows, count, err);
}

static bool check_memory(struct changes *self, struct aw_error *err)
{
    size_t most = (size_t)self->job->enrich.max_state_bytes;
    if (self->view.state->bytes > most)
        aw_view_remove_dropped(&self->view);
    if (self->view.state->bytes <= most)
        return true;
    return AW_FAIL(err, AW_ERROR_RUNTIME,
                   "the state has outgrown enrich.max_state (%zu KiB): under `emit: changes` the "
                   "inputs are held too, and their %zu rows take %zu KiB\n"
                   "  raise enrich.max_state, and the memory limit with it, or add replicas, or "
                   "set state.dir; then start again, and the job goes on where it stopped",
                   most / KIB, self->view.row_count, aw_view_bytes(&self->view) / KIB);
}

static bool poll_view(struct stream_operator *last, struct operator_poll *poll,
                      struct aw_error *err)
{
    struct changes *self = changes_of(last);
    poll->needs_commit |= self->has_stale_keys;
    if (poll->needs_commit)
        return true;
    if (!view_loader_poll(&self->loader, poll, err))
        return false;
    /* A side that is being read again would make rows miss. */
    return (sides_are_loading(self->loader.sides) || view_rows_rewrite(&self->rows, poll, err)) &&
           aw_state_check(self->view.state, err) && check_memory(self, err);
}

static void note_key_signatures(struct changes *self)
{
    const struct consumer *consumer = self->setup.consumer;
    for (size_t i = 0; i < consumer->input_count; i++) {
        const struct input *input = consumer->inputs[i];
        const struct catalog_key *key =
            !input_is_side(input) && input->schemas != NULL ? catalog_key(input->schemas) : NULL;
        if (key == NULL)
            continue;
        const char *old = aw_named_get(&self->key_signatures, input->topic);
        if (old != NULL && strcmp(old, key->signature) == 0)
            continue;
        self->has_stale_keys |= old != NULL;
        aw_named_put(&self->key_signatures, &self->arena, input->topic,
                     aw_arena_copy_text(&self->arena, key->signature));
    }
}

/* A new plan can change results that no record does, as by a new field's default. */
static bool bind_plan(struct stream_operator *last, const struct catalog_plan *plan,
                      struct aw_error *err)
{
    (void)err;
    struct changes *self = changes_of(last);
    view_writer_bind(&self->writer, plan);
    note_key_signatures(self);
    if (self->view.phase != AW_VIEW_RESTORING)
        aw_view_check_all(&self->view);
    return true;
}

static void restore(struct stream_operator *last, const struct assignment *assignment)
{
    struct changes *self = changes_of(last);
    if (self->has_stale_keys)
        log_write(LOG_LEVEL_INFO, "an input's keys have a new schema; reading the inputs again");
    view_rows_undo_retries(&self->rows);
    if (self->disk.loader != NULL)
        view_on_disk_check_starts(&self->disk, assignment);
    view_loader_restore(&self->loader, assignment, !self->has_stale_keys);
    if (self->disk.loader != NULL)
        view_on_disk_forget_dropped(&self->disk);
    self->has_stale_keys = false;
}

static bool resume(struct stream_operator *last, bool *is_done, struct aw_error *err)
{
    return view_on_disk_resume(&changes_of(last)->disk, is_done, err);
}

static void checkpoint(struct stream_operator *last)
{
    struct changes *self = changes_of(last);
    view_on_disk_checkpoint(&self->disk, !self->has_stale_keys);
}

static void committed(struct stream_operator *last)
{
    struct changes *self = changes_of(last);
    self->rows.retried.size = 0;
    if (self->has_stale_keys)
        restore(last, self->loader.assignment);
}

/* Once every row has been checked, all follow from the sides' ends at launch or later ones. */
static bool is_behind(struct stream_operator *last)
{
    const struct aw_view *view = &changes_of(last)->view;
    return view->phase != AW_VIEW_CURRENT || (view->has_losers && aw_view_has_due(view));
}

static void report(struct stream_operator *last, struct metrics *metrics, int64_t now_ms)
{
    (void)now_ms;
    struct changes *self = changes_of(last);
    metrics->changes = (struct metrics_changes){
        .rows = self->view.row_count,
        .bytes = aw_view_bytes(&self->view),
        .dirty_rows = aw_view_dirty_rows(&self->view),
        .rewritten = self->writer.rewritten,
        .restore_remaining = view_loader_remaining(&self->loader),
    };
    if (self->view.phase != AW_VIEW_RESTORING)
        return;
    if (metrics->phase == METRICS_RUNNING)
        metrics->phase = METRICS_LOADING_STATE;
    /* A later rebalance is routine, and does not take a replica out of service. */
    if (metrics->not_ready[0] == '\0' && !self->loader.has_finished_once)
        (void)snprintf(metrics->not_ready, sizeof metrics->not_ready,
                       "restoring the inputs' rows and what was written: %" PRIu64 " offsets to go",
                       metrics->changes.restore_remaining);
}

static void touch(void *context, struct aw_bytes match)
{
    const struct side_listener *listener = context;
    aw_view_touch(listener->view, listener->side, match);
}

static void destroy(struct stream_operator *last)
{
    struct changes *self = changes_of(last);
    self->setup.outlet->destroy(self->setup.outlet);
    view_writer_free(&self->writer);
    view_on_disk_free(&self->disk);
    view_loader_free(&self->loader);
    aw_view_free(&self->view);
    view_rows_free(&self->rows);
    aw_arena_free(&self->arena);
    free(self->listeners);
    free(self);
}

static bool keys_can_pass(const struct job *job)
{
    size_t input_count = 0;
    for (size_t i = 0; i < job->input_count; i++)
        input_count += job_is_side(job, i) ? 0 : job->inputs[i].pattern != NULL ? 2 : 1;
    return input_count > 1 || job_builds_keys(job);
}

struct changes_operators changes_create(const struct changes_setup *setup)
{
    struct changes *self = aw_allocate(1, sizeof *self);
    const struct sides *sides = setup->sides;
    self->last = (struct stream_operator){.bind = bind_plan,
                                          .process = write_rows,
                                          .poll = poll_view,
                                          .committed = committed,
                                          .restore = restore,
                                          .resume = resume,
                                          .checkpoint = checkpoint,
                                          .is_behind = is_behind,
                                          .report = report,
                                          .destroy = destroy};
    self->setup = *setup;
    self->job = setup->consumer->job;
    self->loader = (struct view_loader){.view = &self->view,
                                        .consumer = setup->consumer,
                                        .keys_can_pass = keys_can_pass(self->job),
                                        .sides = sides};
    self->writer =
        (struct view_writer){.view = &self->view, .loader = &self->loader, .outlet = setup->outlet};
    aw_view_init(&self->view, setup->state, sides->count, view_writer_output(&self->writer));
    if (sides->all[0]->checkpoint != NULL)
        self->disk.loader = &self->loader;
    self->listeners = aw_allocate(sides->count, sizeof *self->listeners);
    for (size_t s = 0; s < sides->count; s++) {
        self->listeners[s] = (struct side_listener){&self->view, s};
        sides->all[s]->table.touched = touch;
        sides->all[s]->table.context = &self->listeners[s];
    }
    view_rows_init(&self->rows, setup->chain, setup->share_count, &self->writer, &self->disk);
    return (struct changes_operators){&self->rows.first, &self->last};
}
