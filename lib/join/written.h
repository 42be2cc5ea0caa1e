/* What the output topic holds of one replica's rows: for each output key, the fingerprint of its
 * last record, the partition which that names, and the row that has claimed it. */
#pragma once

#include "lib/join/packed.h"
#include "lib/join/state.h"

/* A row's id is the number of its partition, then its record key. */
static inline struct aw_bytes aw_row_id(uint32_t partition, struct aw_bytes key,
                                        struct aw_buffer *room)
{
    room->size = 0;
    aw_pack_number(room, partition);
    aw_buffer_append(room, key.data, key.size);
    return aw_buffer_bytes(room);
}

/* Gives the record key. */
static inline struct aw_bytes aw_row_id_split(struct aw_bytes id, uint32_t *partition)
{
    const uint8_t *at = id.data;
    *partition = (uint32_t)aw_unpack_number(&at);
    return aw_unpack_rest(at, id);
}

struct aw_written {
    uint64_t fingerprint; /* 0 if it is not known */
    uint32_t partition;
    struct aw_bytes owner; /* a record key in that partition; absent until a row claims it */
    uint32_t key_framing;
};

/* False if the output has no live record of that key. */
static inline bool aw_written_get(struct aw_space *space, struct aw_bytes key,
                                  struct aw_written *written)
{
    struct aw_bytes packed = space->get(space, key);
    const uint8_t *at = packed.data;
    *written = (struct aw_written){0};
    if (at == NULL)
        return false;
    written->fingerprint = aw_unpack_u64(&at);
    uint64_t place = aw_unpack_number(&at);
    written->partition = (uint32_t)(place >> 1U);
    written->key_framing = (place & 1U) != 0 ? (uint32_t)aw_unpack_number(&at) : 0;
    written->owner = aw_unpack_rest(at, packed).size > 0 ? aw_unpack_bytes(&at) : key;
    return true;
}

/* Most rows keep their record key, and so are spared a copy of it. */
static inline void aw_written_put(struct aw_space *space, struct aw_bytes key,
                                  struct aw_written written, struct aw_buffer *scratch)
{
    scratch->size = 0;
    aw_pack_u64(scratch, written.fingerprint);
    aw_pack_number(scratch, (uint64_t)written.partition << 1U | (written.key_framing != 0));
    if (written.key_framing != 0)
        aw_pack_number(scratch, written.key_framing);
    if (written.owner.data == NULL || !aw_bytes_equal(written.owner, key))
        aw_pack_bytes(scratch, written.owner);
    space->put(space, key, aw_buffer_bytes(scratch));
}

static inline bool aw_written_is_of(const struct aw_written *written, uint32_t partition,
                                    struct aw_bytes record_key)
{
    return written->owner.data != NULL && written->partition == partition &&
           aw_bytes_equal(written->owner, record_key);
}
