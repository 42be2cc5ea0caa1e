#include "lib/avro/framing.h"

#include <endian.h>

#include "lib/avro/binary.h"

enum {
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
        aw_error_advise(err, "set apicurio.registry.as-confluent=true in the producer");
        return false;
    }
    return aw_cursor_take(&in, aw_cursor_left(&in), body);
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
