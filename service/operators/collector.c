#include "service/operators/collector.h"

#include <stdlib.h>

#include "lib/avro/binary.h"
#include "lib/base/memory.h"
#include "service/base/text.h"

enum {
    BLOCK_ROWS = 64,
    /* The sink is asked whether an array still fits each time it has grown by this much. */
    CHECK_BYTES = 16 * 1024,
    MOST_BYTES_SHOWN = 200,
};

struct collector {
    struct side *side;
    struct sink *sink;
    struct aw_buffer arrays; /* of one batch */
    struct aw_buffer cursor;
};

/* One array in the making, at the end of `arrays`. */
struct array {
    size_t start;
    size_t checked_size;
    bool must_fit;
};

struct collector *collector_create(struct side *side, struct sink *sink)
{
    struct collector *collector = aw_allocate(1, sizeof *collector);
    *collector = (struct collector){.side = side, .sink = sink};
    return collector;
}

void collector_destroy(struct collector *collector)
{
    if (collector == NULL)
        return;
    aw_buffer_free(&collector->arrays);
    aw_buffer_free(&collector->cursor);
    free(collector);
}

static void append_quoted(struct aw_buffer *out, struct aw_bytes bytes)
{
    aw_buffer_append_byte(out, '`');
    for (size_t i = 0; i < bytes.size && i < MOST_BYTES_SHOWN;) {
        char character[5] = {0};
        memcpy(character, bytes.data + i, bytes.size - i < 4 ? bytes.size - i : 4);
        if (character[0] == '\0')
            aw_buffer_append_text(out, "\\x00");
        i += character[0] != '\0' ? text_append_character(out, character) : 1;
    }
    aw_buffer_append_text(out, bytes.size > MOST_BYTES_SHOWN ? "...`" : "`");
}

/* Each part of a match is encoded as ["null","string"]. */
static void append_match(struct aw_buffer *out, const struct job_match *match,
                         struct aw_bytes parts)
{
    struct aw_cursor cursor = aw_cursor_over(parts);
    int64_t branch = 0;
    struct aw_bytes text;
    for (size_t i = 0; aw_read_long(&cursor, &branch) && aw_read_bytes(&cursor, &text); i++) {
        aw_buffer_printf(out, "%s%s = ", i > 0 ? " and " : "", match->side_paths[i]);
        append_quoted(out, text);
    }
}

static void name_array(const struct collector *collector, const struct row *row,
                       struct aw_bytes match, struct aw_error *err)
{
    const struct input *input = collector->side->input;
    struct aw_buffer name = {0};
    aw_buffer_printf(&name, "`%s`", input->settings->into);
    if (row->record->key.data != NULL) {
        aw_buffer_append_text(&name, " of key ");
        append_quoted(&name, row->record->key);
    }
    aw_buffer_printf(&name, ", the rows of %s with ", input->topic);
    append_match(&name, &input->settings->match, match);
    aw_error_prefix(err, "%s", aw_buffer_text(&name));
    aw_buffer_free(&name);
    aw_error_advise(err, "to collect less, narrow %s with `fields` or `where`",
                    input->settings->setting);
}

void collector_explain(const struct collector *collector, const struct row *row,
                       struct collection collection, struct aw_error *err)
{
    if (err->kind == AW_ERROR_TOO_LARGE && collection.row_count > 0)
        name_array(collector, row, collection.match, err);
}

static bool check_size(struct collector *collector, struct array *array, struct aw_error *err)
{
    size_t size = collector->arrays.size - array->start;
    if (AW_LIKELY(size - array->checked_size < CHECK_BYTES))
        return true;
    array->checked_size = size;
    if (size > AW_RECORD_MAX_BYTES)
        return aw_refuse_size("array", err);
    struct sink *sink = collector->sink;
    if (array->must_fit && sink->may_take != NULL && !sink->may_take(sink, size))
        return AW_FAIL(err, AW_ERROR_TOO_LARGE,
                       "the array has over %zu bytes, which is more than the output topic's "
                       "max.message.bytes",
                       size);
    return true;
}

static bool append_block(struct collector *collector, struct array *array,
                         const struct aw_side_row *found, size_t count, struct aw_error *err)
{
    const struct side *side = collector->side;
    if (count > 0)
        aw_write_long((int64_t)count, &collector->arrays);
    for (size_t i = 0; i < count; i++) {
        const struct catalog_entry *entry =
            catalog_recall(side->input->schemas, found[i].schema_id);
        if (!aw_program_run(entry->program, found[i].value, side->matcher.workspace,
                            &collector->arrays, err) ||
            !check_size(collector, array, err))
            return false;
    }
    return true;
}

static enum operator_result append_array(struct collector *collector, bool must_fit,
                                         struct collection *collection, struct aw_error *err)
{
    struct side *side = collector->side;
    struct array array = {.start = collector->arrays.size, .must_fit = must_fit};
    struct aw_side_row found[BLOCK_ROWS];
    collector->cursor.size = 0;
    collection->row_count = 0;
    for (size_t count = BLOCK_ROWS; count == BLOCK_ROWS; collection->row_count += count) {
        count = aw_side_table_collect(&side->table, collection->match, &collector->cursor, found,
                                      BLOCK_ROWS);
        if (!aw_state_check(side->state, err))
            return OPERATOR_FAILED;
        if (!append_block(collector, &array, found, count, err))
            return OPERATOR_BAD;
    }
    aw_write_long(0, &collector->arrays);
    return OPERATOR_DONE;
}

static void prefetch(struct side *side, const struct collection *collections, size_t count)
{
    struct aw_bytes matches[BATCH_ROWS];
    for (size_t i = 0; i < count; i++)
        matches[i] = collections[i].match;
    aw_side_table_prefetch(&side->table, matches, count);
}

enum operator_result collector_fill(struct collector *collector, const struct catalog_plan *plan,
                                    struct row *rows, struct collection *collections, size_t *count,
                                    struct aw_error *err)
{
    size_t s = collector->side->matcher.side;
    const struct catalog_collected *collected = &plan->collected[s];
    struct aw_buffer *arrays = &collector->arrays;
    prefetch(collector->side, collections, *count);
    enum operator_result result = OPERATOR_DONE;
    size_t starts[BATCH_ROWS + 1] = {0};
    size_t done = 0;
    for (arrays->size = 0; done < *count && arrays->size < BATCH_BYTES; done++) {
        result = append_array(collector, collected->must_fit, &collections[done], err);
        if (result != OPERATOR_DONE)
            break;
        starts[done + 1] = arrays->size;
    }
    if (result == OPERATOR_BAD)
        name_array(collector, &rows[done], collections[done].match, err);
    /* Only now, as the buffer may have moved. */
    for (size_t i = 0; i < done; i++)
        row_set_share(&rows[i], 1 + s, &collected->entry,
                      (struct aw_bytes){arrays->data + starts[i], starts[i + 1] - starts[i]});
    *count = done;
    return result;
}
