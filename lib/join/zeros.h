/* Large zeroed room that takes memory only as it is written. calloc would touch it all at once. */
#pragma once

#include <stdlib.h>
#include <sys/mman.h>

/* Never NULL. */
static inline void *aw_zeros_map(size_t bytes)
{
    void *room = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (room == MAP_FAILED)
        abort();
    return room;
}

static inline void aw_zeros_unmap(void *room, size_t bytes)
{
    (void)munmap(room, bytes);
}
