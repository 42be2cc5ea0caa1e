#include "lib/join/pages.h"

#include <malloc.h>
#include <stdlib.h>

#include "lib/base/memory.h"
#include "lib/join/packed.h"

/* Entries are packed in order, each as its two sizes, its sub-key and its value. A child holds the
 * sub-keys from its entry's to the next entry's, and a first child all before those too. Pages are
 * never merged: each is only as large as what it holds. */
enum {
    SPLIT_BYTES = 512,
    SPLIT_ENTRIES = 4, /* so that the tree stays shallow however long its sub-keys are */
};

static const uint8_t NOTHING[1];

static uint8_t *contents_of(struct aw_page *page)
{
    return page->bytes + page->key_size;
}

/* Reads the entry at `*at`, and moves past it. */
static struct aw_entry read_entry(const struct aw_page *page, size_t *at)
{
    const uint8_t *start = aw_page_contents(page).data;
    const uint8_t *next = start + *at;
    size_t sub_key_size = aw_unpack_number(&next);
    size_t value_size = aw_unpack_number(&next);
    *at = (size_t)(next - start) + sub_key_size + value_size;
    return (struct aw_entry){{next, sub_key_size}, {next + sub_key_size, value_size}};
}

static struct aw_page *child_of(struct aw_entry entry)
{
    struct aw_page *child = NULL;
    memcpy(&child, entry.value.data, sizeof child);
    return child;
}

static void set_child(struct aw_entry entry, const struct aw_page *child)
{
    memcpy((void *)entry.value.data, &child, sizeof child);
}

struct aw_page *aw_page_create(struct aw_bytes key, struct aw_bytes contents, size_t *bytes)
{
    struct aw_page *page = aw_reallocate(NULL, 1, sizeof *page + key.size + contents.size);
    *bytes += malloc_usable_size(page);
    *page = (struct aw_page){.key_size = (uint32_t)key.size, .size = contents.size & INT32_MAX};
    memcpy(mempcpy(page->bytes, key.data, key.size), contents.data, contents.size);
    return page;
}

void aw_page_destroy(struct aw_page *page, size_t *bytes)
{
    for (size_t at = 0; page->has_children && at < page->size;)
        aw_page_destroy(child_of(read_entry(page, &at)), bytes);
    *bytes -= malloc_usable_size(page);
    free(page);
}

static struct aw_page *resize(struct aw_page *page, size_t size, size_t *bytes)
{
    size_t needed = sizeof *page + page->key_size + size;
    size_t room = malloc_usable_size(page);
    page->size = size & INT32_MAX;
    if (needed <= room && needed >= room / 3)
        return page;
    page = aw_reallocate(page, 1, needed);
    *bytes += malloc_usable_size(page) - room;
    return page;
}

/* Makes the contents from `start` to `end` into `size` bytes, for the caller to fill. */
static struct aw_page *splice(struct aw_page *page, size_t start, size_t end, size_t size,
                              size_t *bytes)
{
    size_t tail = page->size - end;
    if (size > end - start)
        page = resize(page, start + size + tail, bytes);
    memmove(contents_of(page) + start + size, contents_of(page) + end, tail);
    return size < end - start ? resize(page, start + size + tail, bytes) : page;
}

struct aw_page *aw_page_set(struct aw_page *page, struct aw_bytes contents, size_t *bytes)
{
    if (contents.size != page->size)
        page = resize(page, contents.size, bytes);
    memcpy(contents_of(page), contents.data, contents.size);
    return page;
}

static struct aw_page *write_entry(struct aw_page *page, size_t start, size_t end,
                                   struct aw_entry entry, size_t *bytes)
{
    uint8_t sizes[2 * AW_PACKED_NUMBER_MOST];
    size_t length =
        (size_t)(aw_pack_number_at(aw_pack_number_at(sizes, entry.sub_key.size), entry.value.size) -
                 sizes);
    page = splice(page, start, end, length + entry.sub_key.size + entry.value.size, bytes);
    uint8_t *at = mempcpy(contents_of(page) + start, sizes, length);
    memcpy(mempcpy(at, entry.sub_key.data, entry.sub_key.size), entry.value.data, entry.value.size);
    return page;
}

/* An entry's place. It is empty where one would go. */
struct span {
    size_t start;
    size_t end;
};

static struct span find_entry(const struct aw_page *leaf, struct aw_bytes sub_key)
{
    for (size_t start = 0, end = 0; start < leaf->size; start = end) {
        int order = aw_bytes_compare(read_entry(leaf, &end).sub_key, sub_key);
        if (order >= 0)
            return (struct span){start, order == 0 ? end : start};
    }
    return (struct span){leaf->size, leaf->size};
}

static struct span find_child(const struct aw_page *page, struct aw_bytes sub_key,
                              struct aw_entry *entry)
{
    struct span span = {0};
    *entry = read_entry(page, &span.end);
    while (span.end < page->size) {
        size_t end = span.end;
        struct aw_entry next = read_entry(page, &end);
        if (aw_bytes_compare(next.sub_key, sub_key) > 0)
            break;
        *entry = next;
        span = (struct span){span.end, end};
    }
    return span;
}

/* Where to split the page; 0 if it is to stay whole. */
static size_t find_middle(const struct aw_page *page)
{
    size_t count = 0;
    size_t middle = 0;
    for (size_t at = 0; page->size > SPLIT_BYTES && at < page->size; count++)
        (void)read_entry(page, &at);
    for (size_t i = 0; count >= SPLIT_ENTRIES && i < count / 2; i++)
        (void)read_entry(page, &middle);
    return middle;
}

static struct aw_page *copy_part(struct aw_page *page, size_t start, size_t end, size_t *bytes)
{
    struct aw_page *part =
        aw_page_create((struct aw_bytes){NOTHING, 0},
                       (struct aw_bytes){contents_of(page) + start, end - start}, bytes);
    part->has_children = page->has_children;
    return part;
}

static struct aw_page *add_child(struct aw_page *page, size_t at, const struct aw_page *child,
                                 size_t *bytes)
{
    size_t first = 0;
    /* A first child's sub-key is never looked at. */
    struct aw_bytes least =
        at > 0 ? read_entry(child, &first).sub_key : (struct aw_bytes){NOTHING, 0};
    return write_entry(page, at, at, (struct aw_entry){least, AW_BYTES_OF(child)}, bytes);
}

static struct aw_page *put_below(struct aw_page *page, struct aw_entry entry, size_t *bytes)
{
    if (!page->has_children) {
        struct span span = find_entry(page, entry.sub_key);
        return write_entry(page, span.start, span.end, entry, bytes);
    }
    struct aw_entry link;
    struct span span = find_child(page, entry.sub_key, &link);
    struct aw_page *child = put_below(child_of(link), entry, bytes);
    size_t middle = find_middle(child);
    struct aw_page *later = middle > 0 ? copy_part(child, middle, child->size, bytes) : NULL;
    set_child(link, later != NULL ? resize(child, middle, bytes) : child);
    return later != NULL ? add_child(page, span.end, later, bytes) : page;
}

struct aw_page *aw_page_put_entry(struct aw_page *root, struct aw_entry entry, size_t *bytes)
{
    root = put_below(root, entry, bytes);
    size_t middle = find_middle(root);
    if (middle == 0)
        return root;
    struct aw_page *earlier = copy_part(root, 0, middle, bytes);
    struct aw_page *later = copy_part(root, middle, root->size, bytes);
    root = resize(root, 0, bytes);
    root->has_children = true;
    root = add_child(root, 0, earlier, bytes);
    return add_child(root, root->size, later, bytes);
}

struct aw_page *aw_page_remove_entry(struct aw_page *root, struct aw_bytes sub_key, size_t *bytes)
{
    if (!root->has_children) {
        struct span span = find_entry(root, sub_key);
        return splice(root, span.start, span.end, 0, bytes);
    }
    struct aw_entry link;
    struct span span = find_child(root, sub_key, &link);
    struct aw_page *child = aw_page_remove_entry(child_of(link), sub_key, bytes);
    set_child(link, child);
    if (child->size > 0)
        return root;
    aw_page_destroy(child, bytes);
    return splice(root, span.start, span.end, 0, bytes);
}

size_t aw_page_scan(const struct aw_page *page, struct aw_bytes from, struct aw_entry *entries,
                    size_t capacity)
{
    size_t count = 0;
    if (!page->has_children) {
        size_t at = from.size > 0 ? find_entry(page, from).start : 0;
        while (count < capacity && at < page->size)
            entries[count++] = read_entry(page, &at);
        return count;
    }
    struct aw_entry link;
    for (size_t at = find_child(page, from, &link).start; count < capacity && at < page->size;
         from.size = 0)
        count +=
            aw_page_scan(child_of(read_entry(page, &at)), from, entries + count, capacity - count);
    return count;
}
