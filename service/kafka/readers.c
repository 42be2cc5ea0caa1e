#include "service/kafka/readers.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "lib/base/memory.h"

static bool add_reader(struct readers *readers, struct aw_error *err)
{
    readers->all = aw_reallocate(readers->all, readers->count + 1, sizeof *readers->all);
    readers->all[readers->count] = aw_allocate(1, sizeof(struct reader));
    if (!reader_open(readers->all[readers->count++], readers->job, err))
        return false;
    if (readers->count == 1)
        return true;
    if (readers->doorbell < 0 && (readers->doorbell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) < 0)
        return AW_FAIL(err, AW_ERROR_RUNTIME, "cannot wait for records: %s", strerror(errno));
    for (size_t i = 0; i < readers->count; i++)
        reader_set_doorbell(readers->all[i], readers->doorbell);
    return true;
}

bool readers_open(struct readers *readers, const struct job *job, struct aw_error *err)
{
    *readers = (struct readers){.job = job, .doorbell = -1};
    return add_reader(readers, err);
}

void readers_close(struct readers *readers)
{
    for (size_t i = 0; i < readers->count; i++) {
        reader_close(readers->all[i]);
        free(readers->all[i]);
    }
    if (readers->count > 1 && readers->doorbell >= 0)
        close(readers->doorbell);
    free(readers->all);
    free(readers->by_topic);
}

bool readers_add_topic(struct readers *readers, const char *name, struct aw_error *err)
{
    size_t i = 0;
    while (i < readers->count &&
           topics_find(&readers->all[i]->topics, name) < readers->all[i]->topics.count)
        i++;
    if (i == readers->count && !add_reader(readers, err))
        return false;
    readers->by_topic =
        aw_reallocate(readers->by_topic, readers->topic_count + 1, sizeof *readers->by_topic);
    readers->by_topic[readers->topic_count] = readers->all[i];
    reader_add_topic(readers->all[i], name, readers->topic_count++);
    return true;
}

bool readers_connect(struct readers *readers, struct aw_error *err)
{
    for (size_t i = 0; i < readers->count; i++) {
        struct topics *topics = &readers->all[i]->topics;
        if (!topics->answered && !topics_describe(topics, err))
            return false;
    }
    return true;
}

static bool take_from_any(struct readers *readers, struct record *records, size_t capacity,
                          size_t *count, struct aw_error *err)
{
    *count = 0;
    for (size_t i = 0; i < readers->count && *count == 0; i++) {
        readers->next = (readers->next + 1) % readers->count;
        if (!reader_poll(readers->all[readers->next], records, capacity, 0, count, err))
            return false;
    }
    return true;
}

bool readers_poll(struct readers *readers, struct record *records, size_t capacity, int timeout_ms,
                  size_t *count, struct aw_error *err)
{
    if (readers->count == 1)
        return reader_poll(readers->all[0], records, capacity, timeout_ms, count, err);
    if (!take_from_any(readers, records, capacity, count, err))
        return false;
    struct pollfd doorbell = {.fd = readers->doorbell, .events = POLLIN};
    eventfd_t rings = 0;
    if (*count > 0 || timeout_ms == 0 || poll(&doorbell, 1, timeout_ms) <= 0)
        return true;
    (void)eventfd_read(readers->doorbell, &rings);
    return take_from_any(readers, records, capacity, count, err);
}

bool readers_are_behind(const struct readers *readers)
{
    for (size_t i = 0; i < readers->count; i++) {
        if (reader_is_behind(readers->all[i]))
            return true;
    }
    return false;
}
