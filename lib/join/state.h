/* Where tables keep their bytes: in memory, or on disk. An implementation embeds `struct aw_state`
 * and `struct aw_space` first.
 *
 * Writes copy their arguments, which must not lie in what the same key holds. Bytes that a read
 * gives hold until their key is next written, or until aw_state_release. Keys, sub-keys and values
 * may be empty, but not absent. */
#pragma once

#include "lib/base/buffer.h"
#include "lib/base/error.h"

enum aw_space_kind {
    AW_SPACE_VALUES,  /* a key has one value: get, get_all, put, remove and walk */
    AW_SPACE_ENTRIES, /* a key has entries, in order of sub-key: scan, put_entry and remove_entry */
};

struct aw_entry {
    struct aw_bytes sub_key;
    struct aw_bytes value;
};

/* Keys that are apart from those of every other space. It lives as long as its state. */
struct aw_space {
    /* Absent for a key that it lacks. */
    struct aw_bytes (*get)(struct aw_space *self, struct aw_bytes key);
    /* The same for several, and faster. Here a key may be absent, and so then is its value. */
    void (*get_all)(struct aw_space *self, const struct aw_bytes *keys, size_t count,
                    struct aw_bytes *values);
    void (*put)(struct aw_space *self, struct aw_bytes key, struct aw_bytes value);
    void (*remove)(struct aw_space *self, struct aw_bytes key);
    /* Appends some dozens of its keys to `keys`, each by aw_pack_bytes, and moves `cursor`, which
     * is empty at first. False after the last. A key that is there throughout comes at least once,
     * however the space changes in between. */
    bool (*walk)(struct aw_space *self, struct aw_buffer *cursor, struct aw_buffer *keys);

    /* Gives the key's first entries whose sub-keys are `from` or later, by aw_bytes_compare, and
     * their number; fewer than `capacity` only at the end. To go on after an entry, also when the
     * space has changed since, scan from its sub-key with a zero byte added. */
    size_t (*scan)(struct aw_space *self, struct aw_bytes key, struct aw_bytes from,
                   struct aw_entry *entries, size_t capacity);
    void (*put_entry)(struct aw_space *self, struct aw_bytes key, struct aw_entry entry);
    void (*remove_entry)(struct aw_space *self, struct aw_bytes key, struct aw_bytes sub_key);

    /* A hint that these keys, of which some may be absent, are about to be read or written. */
    void (*prefetch)(struct aw_space *self, const struct aw_bytes *keys, size_t count);
    void (*clear)(struct aw_space *self);
    size_t bytes; /* of memory that it takes, and that no other space shares */
};

struct aw_state {
    /* Finds or adds. Copies `name`. */
    struct aw_space *(*open)(struct aw_state *self, const char *name, enum aw_space_kind kind);
    void (*release)(struct aw_state *self); /* may be NULL */
    void (*destroy)(struct aw_state *self);
    size_t bytes; /* of all the memory that it takes; 0 if it bounds that itself */
    /* The first call that fails sets this for good, and reads may then lack anything. So ask
     * aw_state_check between reading and acting on what was read. */
    struct aw_error failure;
};

/* Ends the life of all that was read. Call it between batches. */
static inline void aw_state_release(struct aw_state *state)
{
    if (state->release != NULL)
        state->release(state);
}

AW_MUST_USE static inline bool aw_state_check(const struct aw_state *state, struct aw_error *err)
{
    if (AW_LIKELY(state->failure.kind == AW_ERROR_NONE))
        return true;
    *err = state->failure;
    return false;
}

/* As memcmp, and a prefix comes first. */
static inline int aw_bytes_compare(struct aw_bytes a, struct aw_bytes b)
{
    size_t common = a.size < b.size ? a.size : b.size;
    int order = common > 0 ? memcmp(a.data, b.data, common) : 0;
    return order != 0 ? order : (a.size > b.size) - (a.size < b.size);
}
