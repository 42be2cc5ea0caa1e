#include "service/cli/printer.h"

#include <inttypes.h>
#include <stdio.h>

#include "lib/avro/binary.h"
#include "lib/avro/text.h"
#include "lib/transcode/program.h"
#include "service/base/text.h"
#include "service/cli/envelope.h"
#include "service/operators/record_key.h"

/* RFC 3339 ends here, and a producer that stamps microseconds is far beyond. */
#define YEAR_10000_MS 253402300800000

struct decoder {
    const struct aw_type *type; /* NULL for a schema that is unknown or unusable */
    const struct aw_program *check;
};

enum decoding {
    DECODED_RECORD,
    DECODED_OTHER,
    UNDECODED,
    UNANSWERED,
};

void printer_init(struct printer *printer, const struct job *job, struct registry *registry,
                  enum destination destination, bool envelope)
{
    *printer = (struct printer){
        .job = job,
        .registry = registry,
        .destination = destination,
        .envelope = envelope || destination == TO_DEAD_LETTERS,
        .workspace = aw_workspace_create(),
    };
}

void printer_free(struct printer *printer)
{
    aw_workspace_destroy(printer->workspace);
    aw_buffer_free(&printer->line);
    aw_buffer_free(&printer->value);
    aw_buffer_free(&printer->scratch);
    aw_arena_free(&printer->arena);
}

const char *printer_topic(const struct job *job, enum destination destination, struct aw_error *err)
{
    if (destination == TO_OUTPUT)
        return job->output.topic;
    if (job->dead_letter.topic == NULL)
        aw_error_set(err, AW_ERROR_USAGE, "the job keeps no dead letters\n  set dead_letter.topic");
    return job->dead_letter.topic;
}

static const struct decoder *find_decoder(struct printer *printer, const struct aw_schema_ref *ref,
                                          struct aw_error *err)
{
    struct aw_bytes key = aw_schema_ref_bytes(ref);
    struct decoder *decoder = aw_table_get(&printer->decoders, key);
    if (decoder != NULL)
        return decoder;
    /* It only says in which context the id counts, and a pattern's own subjects name none. */
    const struct job_input *first = &printer->job->inputs[0];
    const char *subject = first->subject_count > 0 ? first->subjects[0] : "";
    if (printer->destination == TO_OUTPUT)
        subject = printer->job->output.subject;
    const struct registry_schema *schema = NULL;
    enum registry_status status = registry_find(printer->registry, subject, ref, &schema, err);
    if (status == REGISTRY_DENIED || status == REGISTRY_FORBIDDEN || status == REGISTRY_UNAVAILABLE)
        return NULL;
    decoder = aw_arena_allocate(&printer->arena, 1, sizeof *decoder);
    if (status == REGISTRY_OK && schema->type != NULL) {
        struct aw_mapping copy = {
            .kind = AW_MAPPING_COPY, .from = schema->type, .to = schema->type};
        decoder->check = aw_program_compile(&printer->arena, &copy, err);
        decoder->type = decoder->check != NULL ? schema->type : NULL;
    }
    aw_table_put(&printer->decoders, &printer->arena, key, decoder);
    return decoder;
}

/* A leaf's text form is not JSON, but that of an array that holds it is. */
static bool append_json(const struct aw_type *type, struct aw_bytes body, bool lacks_length,
                        struct aw_buffer *scratch, struct aw_buffer *out)
{
    scratch->size = 0;
    aw_write_long(1, scratch);
    if (lacks_length)
        aw_write_bytes(body, scratch);
    else
        aw_buffer_append(scratch, body.data, body.size);
    aw_write_long(0, scratch);
    const struct aw_type array = {.kind = AW_ARRAY, .element = type};
    size_t start = out->size;
    struct aw_error ignored;
    if (!aw_text_format(&array, aw_buffer_bytes(scratch), out, &ignored)) {
        out->size = start;
        return false;
    }
    out->size -= strlen("[]");
    memmove(out->data + start, out->data + start + 1, out->size - start);
    return true;
}

static void append_base64(struct printer *printer, struct aw_bytes bytes, struct aw_buffer *out)
{
    aw_buffer_append_text(out, "{\"" ENVELOPE_BASE64 "\":");
    append_json(aw_type_primitive(AW_BYTES), bytes, true, &printer->scratch, out);
    aw_buffer_append_byte(out, '}');
}

/* As a string if it is text. */
static void append_raw(struct printer *printer, struct aw_bytes bytes, struct aw_buffer *out)
{
    if (bytes.data == NULL)
        aw_buffer_append_text(out, "null");
    else if (memchr(bytes.data, '\0', bytes.size) != NULL ||
             !append_json(aw_type_primitive(AW_STRING), bytes, true, &printer->scratch, out))
        append_base64(printer, bytes, out);
}

/* Appends nothing unless it decodes. */
static enum decoding append_avro(struct printer *printer, struct aw_bytes data,
                                 struct aw_bytes header, struct aw_buffer *out,
                                 struct aw_error *err)
{
    struct aw_schema_ref ref;
    struct aw_bytes body;
    if (data.data == NULL || !aw_frame_read(data, header, &ref, &body, err))
        return UNDECODED;
    const struct decoder *decoder = find_decoder(printer, &ref, err);
    if (decoder == NULL)
        return UNANSWERED;
    printer->scratch.size = 0;
    if (decoder->type == NULL ||
        !aw_program_run(decoder->check, body, printer->workspace, &printer->scratch, err))
        return UNDECODED;
    if (!append_json(decoder->type, body, decoder->type->kind == AW_BYTES, &printer->scratch, out))
        return UNDECODED;
    return decoder->type->kind == AW_RECORD ? DECODED_RECORD : DECODED_OTHER;
}

static void begin_member(struct aw_buffer *line, const char *name)
{
    aw_buffer_printf(line, "%s\"%s\":", line->size > 1 ? "," : "", name);
}

/* A header that names the schema of what was decoded has served its purpose. */
static void append_headers(struct printer *printer, struct headers headers, bool value_decoded,
                           bool key_decoded)
{
    struct aw_buffer *line = &printer->line;
    size_t start = line->size;
    begin_member(line, ENVELOPE_HEADERS);
    size_t shown = 0;
    for (size_t i = 0; i < headers.count; i++) {
        const struct header *header = &headers.items[i];
        if ((value_decoded && strcmp(header->name, AW_VALUE_SCHEMA_HEADER) == 0) ||
            (key_decoded && strcmp(header->name, AW_KEY_SCHEMA_HEADER) == 0))
            continue;
        aw_buffer_append_text(line, shown++ == 0 ? "[[" : ",[");
        append_raw(printer, aw_bytes_of_text(header->name), line);
        aw_buffer_append_byte(line, ',');
        append_raw(printer, header->value, line);
        aw_buffer_append_byte(line, ']');
    }
    aw_buffer_append_byte(line, ']');
    line->size = shown > 0 ? line->size : start;
}

/* Of the keys that are written, or that dead letters keep. */
static enum job_key_format key_format_of(const struct printer *printer)
{
    const struct job *job = printer->job;
    if (printer->destination == TO_OUTPUT && job_builds_keys(job))
        return job->output.key.is_record ? JOB_KEY_AVRO : JOB_KEY_STRING;
    enum job_key_format format =
        job->inputs[job->mode == JOB_ENRICH ? job->enrich.stream : 0].key_format;
    for (size_t i = 0; i < job->input_count; i++) {
        if (!job_is_side(job, i) && job->inputs[i].key_format != format)
            return job->keys == JOB_KEYS_AVRO ? JOB_KEY_AVRO : JOB_KEY_BYTES;
    }
    return format;
}

static void append_integer(struct printer *printer, struct aw_bytes key, size_t size)
{
    int64_t number = 0;
    if (key_read_integer(key, size, &number))
        aw_buffer_printf(&printer->line, "%" PRId64, number);
    else
        append_base64(printer, key, &printer->line);
}

static enum decoding append_key(struct printer *printer, const struct record *record,
                                struct headers headers, struct aw_error *err)
{
    begin_member(&printer->line, ENVELOPE_KEY);
    enum job_key_format format = key_format_of(printer);
    if (format == JOB_KEY_INT || format == JOB_KEY_LONG) {
        append_integer(printer, record->key,
                       format == JOB_KEY_INT ? sizeof(int32_t) : sizeof(int64_t));
        return UNDECODED;
    }
    if (format != JOB_KEY_AVRO) {
        append_raw(printer, record->key, &printer->line);
        return UNDECODED;
    }
    enum decoding key = append_avro(
        printer, record->key, headers_last(headers, AW_KEY_SCHEMA_HEADER), &printer->line, err);
    if (key == UNDECODED)
        append_base64(printer, record->key, &printer->line);
    return key;
}

static void append_place(struct printer *printer, const struct record *record)
{
    struct aw_buffer *line = &printer->line;
    if (record->timestamp_ms >= 0) {
        begin_member(line, ENVELOPE_TIME);
        if (record->timestamp_ms < YEAR_10000_MS)
            aw_buffer_printf(line, "\"%s\"", text_of_time(record->timestamp_ms).text);
        else
            aw_buffer_printf(line, "%" PRId64, record->timestamp_ms);
    }
    begin_member(line, ENVELOPE_PARTITION);
    aw_buffer_printf(line, "%d", record->from.partition);
    begin_member(line, ENVELOPE_OFFSET);
    aw_buffer_printf(line, "%" PRId64, record->offset);
}

/* Adds the value's members, and ends the object. */
static void append_value(struct printer *printer, struct aw_bytes raw, enum decoding decoding)
{
    struct aw_buffer *line = &printer->line;
    const struct aw_buffer *value = &printer->value;
    if (decoding == DECODED_RECORD) {
        if (line->size > 1 && value->size > strlen("{}"))
            aw_buffer_append_byte(line, ',');
        aw_buffer_append(line, value->data + 1, value->size - 1);
        return;
    }
    begin_member(line, ENVELOPE_VALUE);
    if (raw.data == NULL)
        aw_buffer_append_text(line, "null");
    else if (decoding == UNDECODED)
        append_base64(printer, raw, line);
    else
        aw_buffer_append(line, value->data, value->size);
    aw_buffer_append_byte(line, '}');
}

bool printer_print(struct printer *printer, const struct record *record, struct headers headers,
                   struct aw_error *err)
{
    printer->value.size = 0;
    printer->line.size = 0;
    aw_buffer_append_byte(&printer->line, '{');
    enum decoding value =
        append_avro(printer, record->value, headers_last(headers, AW_VALUE_SCHEMA_HEADER),
                    &printer->value, err);
    if (value == UNANSWERED)
        return false;
    /* A tombstone says nothing without its key. */
    bool shows_key = record->key.data != NULL && (printer->envelope || record->value.data == NULL);
    enum decoding key = shows_key ? append_key(printer, record, headers, err) : UNDECODED;
    if (key == UNANSWERED)
        return false;
    if (printer->envelope) {
        append_place(printer, record);
        append_headers(printer, headers, value != UNDECODED, key != UNDECODED);
    }
    append_value(printer, record->value, value);
    aw_buffer_append_byte(&printer->line, '\n');
    (void)fwrite(printer->line.data, 1, printer->line.size, stdout);
    return true;
}
