/* How a record names its schema: Confluent's wire format, and Apicurio's. */
#pragma once

#include "lib/base/buffer.h"
#include "lib/base/error.h"

#define AW_VALUE_SCHEMA_HEADER "__value_schema_id"
#define AW_KEY_SCHEMA_HEADER "__key_schema_id"

enum {
    AW_FRAME_PREFIX_SIZE = 5,
    AW_GUID_SIZE = 16,
};

enum aw_framing {
    AW_FRAMING_CONFLUENT,
    AW_FRAMING_APICURIO,
};

struct aw_schema_ref {
    bool by_guid;
    bool is_global; /* `id` is one of Apicurio's global ids */
    /* Read from a prefix, beside Apicurio's header. The header may be left over from an earlier
     * topic; but if the id leads nowhere, the prefix was the start of a bare body. */
    bool beside_apicurio_header;
    uint32_t id;
    uint8_t guid[AW_GUID_SIZE];
};

/* The id or the GUID, as a key for a table. It borrows `ref`. */
static inline struct aw_bytes aw_schema_ref_bytes(const struct aw_schema_ref *ref)
{
    return ref->by_guid ? AW_BYTES_OF(ref->guid) : AW_BYTES_OF(ref->id);
}

/* The last value of each header that tells how a record's value, or its key, is framed. */
struct aw_frame_headers {
    struct aw_bytes schema_id; /* Confluent's */
    struct aw_bytes global_id; /* this and the rest: Apicurio's */
    struct aw_bytes content_id;
    struct aw_bytes encoding;
};

/* Call it for each of a record's headers, in order, starting from zero. */
void aw_frame_note_header(struct aw_frame_headers *headers, bool of_key, const char *name,
                          struct aw_bytes value);

/* Splits `data` into its schema and its body. Fails with AW_ERROR_FRAMING, saying what the bytes
 * look like instead. */
AW_MUST_USE bool aw_frame_split(enum aw_framing framing, struct aw_bytes data,
                                const struct aw_frame_headers *headers, struct aw_schema_ref *ref,
                                struct aw_bytes *body, struct aw_error *err);

/* For a ref whose id has led nowhere: blames the framing in `err`, if that is the likelier cause.
 */
void aw_frame_explain_bad_id(const struct aw_schema_ref *ref, struct aw_error *err);

/* aw_frame_split for Confluent's framing. `header` is the last schema header's value, or absent. */
AW_MUST_USE bool aw_frame_read(struct aw_bytes data, struct aw_bytes header,
                               struct aw_schema_ref *ref, struct aw_bytes *body,
                               struct aw_error *err);

void aw_frame_write_prefix(uint32_t schema_id, struct aw_buffer *out);

/* A body whose schema is `bytes` has no length. Removes it from one encoded at `start`. */
void aw_frame_drop_length(size_t start, struct aw_buffer *out);
