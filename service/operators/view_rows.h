/* Carries rows through the chain under `emit: changes`: those of new records, and those that the
 * view has due. */
#pragma once

#include "service/operators/kept_placeholders.h"
#include "service/operators/record_key.h"
#include "service/operators/view_on_disk.h"
#include "service/operators/view_writer.h"

/* One row of the batch that is on its way. */
struct view_passage {
    struct aw_view_row row; /* the id is absent for a record that changes nothing */
    struct aw_bytes key_form;
    struct kept_record kept; /* of a due row; of a new one, only `filled` */
    bool is_value;
    struct aw_buffer id;
    struct aw_buffer key_room;
};

struct view_rows {
    struct stream_operator first; /* takes each record as a change to its input's table */
    const struct job *job;
    struct stream_operator *chain;
    struct aw_view *view;
    struct view_writer *writer;
    struct view_on_disk *disk;

    bool is_rewriting; /* the batch is of due rows */
    struct view_passage passages[BATCH_ROWS];
    struct aw_bytes *matches; /* by row and side */
    struct batch due;
    struct key_reader keys;
    struct kept_placeholders placeholders;
    struct aw_buffer packed;
    /* Packed ids of rows that may have their dead letters, and whose results the open transaction
     * has. The broker may yet refuse those. */
    struct aw_buffer retried;
};

/* Borrows all. `chain` is the first operator of all, whose rows have `share_count` shares. */
void view_rows_init(struct view_rows *self, struct stream_operator *chain, size_t share_count,
                    struct view_writer *writer, struct view_on_disk *disk);
void view_rows_free(struct view_rows *self);

/* As `process` of the chain's last operator. */
AW_MUST_USE enum operator_result view_rows_write(struct view_rows *self, struct row *rows,
                                                 size_t *count, struct aw_error *err);

/* Comes before a restore, as what the open transaction wrote is undone by then. */
void view_rows_undo_retries(struct view_rows *self);

/* Sends a bounded number of due rows through the chain again. */
AW_MUST_USE bool view_rows_rewrite(struct view_rows *self, struct operator_poll *poll,
                                   struct aw_error *err);
