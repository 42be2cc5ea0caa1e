#include "lib/avro/framing.h"

#include <endian.h>

#include "lib/avro/binary.h"

#define USE_APICURIO "to read Apicurio's framing, set `framing: apicurio` on this input"
#define USE_CONFLUENT "to read Confluent's framing, set `framing: confluent` on this input"

enum {
    APICURIO_ID_SIZE = 8,
    MAGIC_ID = 0,
    MAGIC_GUID = 1,
};

static bool read_id(struct aw_cursor *in, uint32_t *id)
{
    struct aw_bytes stored;
    if (!aw_cursor_take(in, sizeof *id, &stored))
        return false;
    memcpy(id, stored.data, sizeof *id);
    *id = be32toh(*id);
    return true;
}

static bool read_header(struct aw_bytes header, struct aw_schema_ref *ref, struct aw_error *err)
{
    struct aw_cursor in = aw_cursor_over(header);
    if (header.size == AW_FRAME_PREFIX_SIZE && aw_cursor_accept(&in, MAGIC_ID))
        return read_id(&in, &ref->id);
    if (header.size == 1 + AW_GUID_SIZE && aw_cursor_accept(&in, MAGIC_GUID)) {
        ref->by_guid = true;
        memcpy(ref->guid, in.at, AW_GUID_SIZE);
        return true;
    }
    return AW_FAIL(err, AW_ERROR_FRAMING,
                   "the schema id header (%zu bytes) is neither a zero byte and a 4-byte id, nor a "
                   "one byte and a 16-byte GUID",
                   header.size);
}

static bool starts_with(struct aw_bytes data, const char *prefix)
{
    return data.size >= strlen(prefix) && memcmp(data.data, prefix, strlen(prefix)) == 0;
}

AW_RARE static bool refuse(struct aw_bytes data, struct aw_error *err)
{
    if (data.size == 0 || data.data[0] == MAGIC_ID)
        return AW_FAIL(err, AW_ERROR_FRAMING,
                       "%zu bytes are too few for the Confluent framing: a zero byte and a 4-byte "
                       "schema id",
                       data.size);
    const char *likeness = "";
    if (starts_with(data, "{") || starts_with(data, "[") || starts_with(data, "\""))
        likeness = "; it looks like JSON";
    else if (starts_with(data, "Obj\1"))
        likeness = "; it looks like an Avro container file";
    else if (starts_with(data, "\xC3\1"))
        likeness = "; it looks like Avro's single-object encoding";
    aw_error_set(err, AW_ERROR_FRAMING,
                 "the data starts with 0x%02x, not the zero byte of the Confluent framing%s",
                 data.data[0], likeness);
    aw_error_advise(err, "write it with a Schema Registry Avro serializer");
    return false;
}

bool aw_frame_read(struct aw_bytes data, struct aw_bytes header, struct aw_schema_ref *ref,
                   struct aw_bytes *body, struct aw_error *err)
{
    *ref = (struct aw_schema_ref){0};
    if (header.data != NULL) {
        *body = data;
        return read_header(header, ref, err);
    }
    struct aw_cursor in = aw_cursor_over(data);
    if (AW_UNLIKELY(!aw_cursor_accept(&in, MAGIC_ID) || !read_id(&in, &ref->id)))
        return refuse(data, err);
    uint32_t low_half = 0;
    if (AW_UNLIKELY(ref->id == 0 && read_id(&in, &low_half))) {
        aw_error_set(err, AW_ERROR_FRAMING,
                     "the schema id is 0; the framing looks like Apicurio's, with the 8-byte id %u",
                     low_half);
        aw_error_advise(err, USE_APICURIO);
        return false;
    }
    return aw_cursor_take(&in, aw_cursor_left(&in), body);
}

void aw_frame_note_header(struct aw_frame_headers *headers, bool of_key, const char *name,
                          struct aw_bytes value)
{
    const char *prefix = of_key ? "apicurio.key." : "apicurio.value.";
    if (strcmp(name, of_key ? AW_KEY_SCHEMA_HEADER : AW_VALUE_SCHEMA_HEADER) == 0)
        headers->schema_id = value;
    if (strncmp(name, prefix, strlen(prefix)) != 0)
        return;
    name += strlen(prefix);
    if (strcmp(name, "globalId") == 0)
        headers->global_id = value;
    else if (strcmp(name, "contentId") == 0)
        headers->content_id = value;
    else if (strcmp(name, "encoding") == 0)
        headers->encoding = value;
}

/* False unless it is below 2^31, as every id is that a registry has counted up to. */
static bool read_global_id(struct aw_cursor *in, uint32_t *id)
{
    uint32_t high_half = 0;
    return read_id(in, &high_half) && high_half == 0 && read_id(in, id) && *id <= INT32_MAX;
}

AW_RARE static bool refuse_apicurio(struct aw_bytes data, const struct aw_frame_headers *headers,
                                    struct aw_error *err)
{
    if (headers->content_id.data != NULL) {
        return AW_FAIL(err, AW_ERROR_FRAMING,
                       "its header holds a content id, and `framing: apicurio` reads global ids\n"
                       "  leave apicurio.registry.use-id at globalId in the producer");
    }
    struct aw_schema_ref ref;
    struct aw_bytes body;
    if (aw_frame_read(data, headers->schema_id, &ref, &body, err) && (ref.by_guid || ref.id != 0)) {
        return AW_FAIL(err, AW_ERROR_FRAMING,
                       "the framing looks like Confluent's, not Apicurio's\n  " USE_CONFLUENT);
    }
    return AW_FAIL(err, AW_ERROR_FRAMING,
                   "it has neither Apicurio's globalId header, nor a zero byte and an 8-byte id\n"
                   "  write it with Apicurio's Avro serializer, or check this input's `framing`");
}

static bool read_apicurio(struct aw_bytes data, const struct aw_frame_headers *headers,
                          struct aw_schema_ref *ref, struct aw_bytes *body, struct aw_error *err)
{
    *ref = (struct aw_schema_ref){.is_global = true};
    if (AW_UNLIKELY(aw_bytes_equal(headers->encoding, aw_bytes_of_text("JSON")))) {
        return AW_FAIL(err, AW_ERROR_FRAMING,
                       "its header says that it is in Avro's JSON encoding\n"
                       "  leave apicurio.registry.avro.encoding at BINARY in the producer");
    }
    if (headers->global_id.data != NULL) {
        struct aw_cursor in = aw_cursor_over(headers->global_id);
        *body = data;
        return (headers->global_id.size == APICURIO_ID_SIZE && read_global_id(&in, &ref->id)) ||
               AW_FAIL(err, AW_ERROR_FRAMING,
                       "Apicurio's globalId header (%zu bytes) is not an 8-byte id below 2^31",
                       headers->global_id.size);
    }
    /* Under either of those headers the body is bare, however it starts. */
    struct aw_cursor in = aw_cursor_over(data);
    if (AW_UNLIKELY(headers->schema_id.data != NULL || headers->content_id.data != NULL ||
                    !aw_cursor_accept(&in, MAGIC_ID) || !read_global_id(&in, &ref->id)))
        return refuse_apicurio(data, headers, err);
    return aw_cursor_take(&in, aw_cursor_left(&in), body);
}

AW_RARE static bool blame_apicurio_header(struct aw_error *err)
{
    return AW_FAIL(err, AW_ERROR_FRAMING,
                   "it names its schema in Apicurio's globalId header, not in Confluent's "
                   "framing\n  " USE_APICURIO);
}

bool aw_frame_split(enum aw_framing framing, struct aw_bytes data,
                    const struct aw_frame_headers *headers, struct aw_schema_ref *ref,
                    struct aw_bytes *body, struct aw_error *err)
{
    if (framing == AW_FRAMING_APICURIO)
        return read_apicurio(data, headers, ref, body, err);
    bool ok = aw_frame_read(data, headers->schema_id, ref, body, err);
    if (AW_LIKELY(headers->global_id.data == NULL) || headers->schema_id.data != NULL)
        return ok;
    ref->beside_apicurio_header = true;
    return ok || blame_apicurio_header(err);
}

void aw_frame_explain_bad_id(const struct aw_schema_ref *ref, struct aw_error *err)
{
    if (ref->beside_apicurio_header)
        blame_apicurio_header(err);
}

void aw_frame_write_prefix(uint32_t schema_id, struct aw_buffer *out)
{
    uint32_t stored = htobe32(schema_id);
    uint8_t *room = aw_buffer_reserve(out, AW_FRAME_PREFIX_SIZE);
    room[0] = MAGIC_ID;
    memcpy(room + 1, &stored, sizeof stored);
    out->size += AW_FRAME_PREFIX_SIZE;
}

void aw_frame_drop_length(size_t start, struct aw_buffer *out)
{
    uint8_t *body = out->data + start;
    size_t prefix = aw_peek_varint(body, out->size - start).size;
    out->size -= prefix;
    memmove(body, body + prefix, out->size - start);
}
