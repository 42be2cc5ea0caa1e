#include "service/operators/record_key.h"

#include <unistr.h>

#include "lib/avro/binary.h"
#include "service/operators/decode.h"

void key_reader_free(struct key_reader *reader)
{
    if (reader->workspace != NULL)
        aw_workspace_destroy(reader->workspace);
    aw_buffer_free(&reader->value);
}

static enum operator_result run(struct key_reader *reader, const struct aw_program *program,
                                struct aw_bytes body, struct aw_buffer *out, struct aw_error *err)
{
    if (AW_UNLIKELY(reader->workspace == NULL))
        reader->workspace = aw_workspace_create();
    out->size = 0;
    (void)aw_buffer_reserve(out, 1); /* so that an empty result is not absent */
    if (AW_LIKELY(aw_program_run(program, body, reader->workspace, out, err)))
        return OPERATOR_DONE;
    aw_error_prefix(err, "its key");
    return OPERATOR_BAD;
}

AW_RARE static enum operator_result refuse(const struct row *row, const char *wanted,
                                           struct aw_error *err)
{
    aw_error_set(err, AW_ERROR_MALFORMED, "its key, of %zu bytes, is not %s\n  check %s.key_format",
                 row->record->key.size, wanted, row->origin.input->settings->setting);
    return OPERATOR_BAD;
}

bool key_read_integer(struct aw_bytes key, size_t size, int64_t *number)
{
    if (key.size != size)
        return false;
    uint64_t bits = key.data[0] >= 0x80 ? UINT64_MAX : 0;
    for (size_t i = 0; i < size; i++)
        bits = bits << 8U | key.data[i];
    *number = (int64_t)bits;
    return true;
}

static enum operator_result read_integer(const struct row *row, size_t size, struct aw_buffer *out,
                                         struct aw_error *err)
{
    int64_t number = 0;
    if (AW_UNLIKELY(!key_read_integer(row->record->key, size, &number)))
        return refuse(row, size == sizeof(int32_t) ? "an int of 4" : "a long of 8", err);
    aw_write_long(number, out);
    return OPERATOR_DONE;
}

/* As a program's body, so a top-level `bytes` has no length. */
static enum operator_result read_key(struct key_reader *reader, const struct row *row,
                                     enum job_key_format format, struct aw_buffer *out,
                                     struct aw_error *err)
{
    struct aw_bytes key = row->record->key;
    out->size = 0;
    if (format == JOB_KEY_INT || format == JOB_KEY_LONG)
        return read_integer(row, format == JOB_KEY_INT ? sizeof(int32_t) : sizeof(int64_t), out,
                            err);
    if (format == JOB_KEY_STRING) {
        if (AW_UNLIKELY(u8_check(key.data, key.size) != NULL))
            return refuse(row, "UTF-8", err);
        aw_write_bytes(key, out);
        return OPERATOR_DONE;
    }
    const struct catalog_entry *entry = NULL;
    struct aw_bytes body;
    enum operator_result result = decode_part(row, CATALOG_KEY, &entry, &body, err);
    return result == OPERATOR_DONE ? run(reader, entry->read_program, body, out, err) : result;
}

const struct catalog_key *record_key_reading(const struct row *row)
{
    const struct catalog_key *reading = catalog_key(row->origin.input->schemas);
    row->partition->awaits_schema |= reading == NULL;
    return reading;
}

enum operator_result record_key_open(struct key_reader *reader, const struct row *row,
                                     const struct aw_program *const **projections,
                                     struct aw_bytes *body, struct aw_error *err)
{
    enum job_key_format format = row->origin.input->settings->key_format;
    *projections = NULL;
    if (row->record->key.data == NULL)
        return OPERATOR_DONE;
    if (format == JOB_KEY_AVRO) {
        const struct catalog_entry *entry = NULL;
        enum operator_result result = decode_part(row, CATALOG_KEY, &entry, body, err);
        *projections = result == OPERATOR_DONE ? entry->projections : NULL;
        return result;
    }
    const struct catalog_key *reading = record_key_reading(row);
    if (AW_UNLIKELY(reading == NULL))
        return OPERATOR_NOT_YET;
    enum operator_result result = read_key(reader, row, format, &reader->value, err);
    *projections = reading->projections;
    *body = aw_buffer_bytes(&reader->value);
    return result;
}

enum operator_result record_key_value(struct key_reader *reader, const struct row *row,
                                      struct aw_buffer *room, struct aw_bytes *value,
                                      struct aw_error *err)
{
    *value = (struct aw_bytes){0};
    if (row->record->key.data == NULL)
        return OPERATOR_DONE;
    const struct catalog_key *reading = record_key_reading(row);
    if (AW_UNLIKELY(reading == NULL))
        return OPERATOR_NOT_YET;
    bool lacks_length = reading->type != NULL && reading->type->kind == AW_BYTES;
    enum operator_result result = read_key(reader, row, row->origin.input->settings->key_format,
                                           lacks_length ? &reader->value : room, err);
    if (AW_UNLIKELY(lacks_length && result == OPERATOR_DONE)) {
        room->size = 0;
        aw_write_bytes(aw_buffer_bytes(&reader->value), room);
    }
    *value = aw_buffer_bytes(room);
    return result;
}

static bool is_null(struct aw_bytes form)
{
    return form.size > 0 && form.data[0] == 0;
}

static enum operator_result make_form(struct key_reader *reader, const struct row *row,
                                      enum job_key_format format, const struct aw_program *program,
                                      struct aw_buffer *room, struct aw_bytes *form,
                                      struct aw_error *err)
{
    enum operator_result result = read_key(reader, row, format, &reader->value, err);
    if (result == OPERATOR_DONE)
        result = run(reader, program, aw_buffer_bytes(&reader->value), room, err);
    if (result == OPERATOR_DONE)
        *form = aw_buffer_bytes(room);
    return result;
}

enum operator_result record_key_form(struct key_reader *reader, const struct row *row,
                                     struct aw_buffer *room, struct aw_bytes *form,
                                     struct aw_error *err)
{
    enum job_key_format format = row->origin.input->settings->key_format;
    *form = row->record->key;
    if (format == JOB_KEY_BYTES || form->data == NULL)
        return OPERATOR_DONE;
    const struct catalog_key *reading = record_key_reading(row);
    if (AW_UNLIKELY(reading == NULL))
        return OPERATOR_NOT_YET;
    enum operator_result result =
        make_form(reader, row, format, reading->form_program, room, form, err);
    /* `keys: avro` also covers topics with no key subject, whose keys are then just bytes. */
    if (reading->type == NULL)
        return result == OPERATOR_BAD ? OPERATOR_DONE : result;
    if (result == OPERATOR_DONE && reading->type->kind == AW_UNION && is_null(*form))
        *form = (struct aw_bytes){0};
    return result;
}

static enum operator_result search_side(struct key_reader *reader, const struct row *row,
                                        const struct catalog_key_search *search,
                                        struct aw_buffer *room, struct aw_bytes *form,
                                        struct aw_error *err)
{
    enum operator_result result =
        make_form(reader, row, search->format, search->program, room, form, err);
    if (result != OPERATOR_DONE) {
        *form = (struct aw_bytes){0};
        bool is_read = row->origin.input->settings->key_format != JOB_KEY_BYTES;
        return is_read ? result : OPERATOR_DONE;
    }
    /* With other values there the form stays too long, and so finds nothing. */
    struct aw_bytes defaults = search->defaults;
    if (form->size > defaults.size &&
        memcmp(form->data + form->size - defaults.size, defaults.data, defaults.size) == 0)
        form->size -= defaults.size;
    if (form->size == 1 && is_null(*form))
        *form = (struct aw_bytes){0};
    return OPERATOR_DONE;
}

enum operator_result record_key_match(struct key_reader *reader, const struct row *row, size_t side,
                                      struct aw_buffer *room, struct aw_bytes *form,
                                      struct aw_error *err)
{
    const struct input *input = row->origin.input;
    *form = row->record->key;
    if (form->data == NULL)
        return OPERATOR_DONE;
    const struct catalog_key *reading = record_key_reading(row);
    if (AW_UNLIKELY(reading == NULL))
        return OPERATOR_NOT_YET;
    struct catalog_key_search own = {input->settings->key_format, reading->form_program,
                                     aw_bytes_of_text("")};
    const struct catalog_key_search *search =
        input_is_side(input) ? &own : &reading->searches[side];
    return search->format == JOB_KEY_BYTES ? OPERATOR_DONE
                                           : search_side(reader, row, search, room, form, err);
}
