/* What a key holds in memory: one block, with the key and a value, or with the key and the root of
 * a B-tree of entries. Most keys have few entries, and so cost one cache miss. Each call keeps
 * `*bytes`, the memory taken, current. */
#pragma once

#include "lib/join/state.h"

struct aw_page {
    uint32_t key_size;
    uint32_t size : 31;    /* of what follows the key */
    bool has_children : 1; /* the values of its entries point at pages */
    uint8_t bytes[];
};

static inline struct aw_bytes aw_page_key(const struct aw_page *page)
{
    return (struct aw_bytes){page->bytes, page->key_size};
}

static inline struct aw_bytes aw_page_contents(const struct aw_page *page)
{
    return (struct aw_bytes){page->bytes + page->key_size, page->size};
}

AW_MUST_USE struct aw_page *aw_page_create(struct aw_bytes key, struct aw_bytes contents,
                                           size_t *bytes);
void aw_page_destroy(struct aw_page *page, size_t *bytes);

/* These may move the page, and give its new place. One with no entries has the size 0. */
AW_MUST_USE struct aw_page *aw_page_set(struct aw_page *page, struct aw_bytes contents,
                                        size_t *bytes);
AW_MUST_USE struct aw_page *aw_page_put_entry(struct aw_page *root, struct aw_entry entry,
                                              size_t *bytes);
AW_MUST_USE struct aw_page *aw_page_remove_entry(struct aw_page *root, struct aw_bytes sub_key,
                                                 size_t *bytes);

size_t aw_page_scan(const struct aw_page *page, struct aw_bytes from, struct aw_entry *entries,
                    size_t capacity);
