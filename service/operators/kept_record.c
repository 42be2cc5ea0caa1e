#include "service/operators/kept_record.h"

#include "lib/join/packed.h"

void kept_record_pack(const struct row *row, struct aw_bytes key_form, struct aw_bytes filled,
                      struct aw_buffer *out)
{
    const struct record *record = row->record;
    aw_pack_number(out, (uint64_t)record->timestamp_ms);
    aw_pack_bytes(out, aw_bytes_equal(record->key, key_form) ? (struct aw_bytes){0} : record->key);
    aw_pack_bytes(out, filled);
    aw_pack_number(out, row->headers.count);
    for (size_t i = 0; i < row->headers.count; i++) {
        const struct header *header = &row->headers.items[i];
        aw_buffer_append(out, header->name, strlen(header->name) + 1);
        aw_pack_bytes(out, header->value);
    }
    aw_buffer_append(out, record->value.data, record->value.size);
}

struct kept_record kept_record_unpack(struct aw_bytes packed, struct aw_bytes key_form,
                                      struct aw_buffer *room)
{
    const uint8_t *at = packed.data;
    struct kept_record kept = {.record.timestamp_ms = (int64_t)aw_unpack_number(&at)};
    struct aw_bytes key = aw_unpack_bytes(&at);
    kept.record.key = key.data != NULL ? key : key_form;
    kept.filled = aw_unpack_bytes(&at);
    kept.headers.count = aw_unpack_number(&at);
    kept.headers.items =
        (void *)aw_buffer_reserve(room, kept.headers.count * sizeof(struct header));
    for (size_t i = 0; i < kept.headers.count; i++) {
        const char *name = (const char *)at;
        at += strlen(name) + 1;
        kept.headers.items[i] = (struct header){name, aw_unpack_bytes(&at)};
    }
    kept.record.value = aw_unpack_rest(at, packed);
    return kept;
}
