#include "lib/join/timeline.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

/* A hash of the address is as good as a random number, and takes no room. */
static uint64_t priority(const struct aw_timeline *node)
{
    uintptr_t address = (uintptr_t)node;
    return XXH3_64bits(&address, sizeof address);
}

static bool goes_after(const struct aw_timeline *arrival, const struct aw_timeline *node)
{
    if (arrival->time != node->time)
        return arrival->time > node->time;
    return arrival->event->partition >= node->event->partition;
}

struct aw_neighbours aw_timeline_insert(struct aw_timeline **root, struct aw_timeline *node)
{
    struct aw_neighbours neighbours = {0};
    uint64_t rank = priority(node);
    struct aw_timeline **link = root;
    while (*link != NULL && priority(*link) > rank) {
        bool after = goes_after(node, *link);
        *(after ? &neighbours.before : &neighbours.after) = (*link)->event;
        link = after ? &(*link)->later : &(*link)->earlier;
    }

    /* The node takes this place, and what hung here is split between its two sides. */
    struct aw_timeline *rest = *link;
    struct aw_timeline **earlier = &node->earlier;
    struct aw_timeline **later = &node->later;
    *link = node;
    while (rest != NULL) {
        if (goes_after(node, rest)) {
            neighbours.before = rest->event;
            *earlier = rest;
            earlier = &rest->later;
            rest = rest->later;
        } else {
            neighbours.after = rest->event;
            *later = rest;
            later = &rest->earlier;
            rest = rest->earlier;
        }
    }
    *earlier = NULL;
    *later = NULL;
    return neighbours;
}

const struct aw_event *aw_timeline_at(const struct aw_timeline *root, int64_t time)
{
    const struct aw_event *found = NULL;
    while (root != NULL) {
        if (root->time <= time) {
            found = root->event;
            root = root->later;
        } else {
            root = root->earlier;
        }
    }
    return found;
}

struct aw_timeline *aw_timeline_take_superseded(struct aw_timeline **root, int64_t floor)
{
    const struct aw_timeline *second = NULL;
    struct aw_timeline **link = root;
    while ((*link)->earlier != NULL) {
        second = *link;
        link = &(*link)->earlier;
    }
    struct aw_timeline *first = *link;
    for (const struct aw_timeline *node = first->later; node != NULL; node = node->earlier)
        second = node;
    if (second == NULL || second->time > floor)
        return NULL;
    *link = first->later;
    return first;
}
