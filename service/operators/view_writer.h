/* Passes joined rows to a view, and writes the differences that it finds. */
#pragma once

#include "lib/avro/fingerprint.h"
#include "service/operators/outlet.h"
#include "service/operators/view_loader.h"

/* Set the first three members, and zero the rest. */
struct view_writer {
    struct aw_view *view;
    struct view_loader *loader;
    struct outlet *outlet;

    uint64_t rewritten; /* records written for rows that no new record brought */
    /* The outcome of the last write, and where its failure goes. */
    enum operator_result result;
    struct aw_error *err;

    struct aw_arena arena;
    const struct aw_fingerprinter *fingerprinter;
    const struct row *row; /* being passed; NULL for tombstones that take nothing from a row */
    struct outgoing encoded;
    bool is_repeat;
    bool takes_now;
    struct aw_space *refusals; /* NULL until there is one */
    struct aw_buffer framed_headers;
    struct aw_buffer header_list;
    struct aw_buffer header_text;
    struct aw_buffer scratch;
    struct log_throttle clash_log;
};

struct aw_view_output view_writer_output(struct view_writer *writer);
void view_writer_bind(struct view_writer *writer, const struct catalog_plan *plan);
void view_writer_free(struct view_writer *writer);

/* Passes `kept` with the result that `row` has come to, which is none unless it is a value. With
 * `takes_now`, records take the time of writing, not the row's. */
AW_MUST_USE enum operator_result view_writer_pass(struct view_writer *writer, const struct row *row,
                                                  const struct aw_view_row *kept, bool takes_now,
                                                  struct aw_error *err);

/* Passes `kept` with no result, as `row` is bad. */
AW_MUST_USE enum operator_result view_writer_pass_bad(struct view_writer *writer,
                                                      const struct row *row,
                                                      const struct aw_view_row *kept,
                                                      struct aw_error *err);

/* aw_view_peek_due. */
AW_MUST_USE enum operator_result view_writer_peek_due(struct view_writer *writer,
                                                      struct aw_view_row *rows, size_t *count,
                                                      struct aw_error *err);

/* For a message: a key's start, with escapes. It is built in `room`. */
const char *view_key_text(struct aw_bytes key, struct aw_buffer *room);
