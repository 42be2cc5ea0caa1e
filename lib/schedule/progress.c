#include "lib/schedule/progress.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define METADATA_PREFIX "avroweld/"

const char *aw_mode_name(enum aw_mode mode)
{
    static const char *const names[] = {
        [AW_MODE_UNKNOWN] = "unknown",
        [AW_MODE_MERGE] = "merge",
        [AW_MODE_APPEND] = "append",
        [AW_MODE_ENRICH] = "enrich",
    };
    return names[mode];
}

void aw_progress_write_metadata(const struct aw_progress *progress, char metadata[AW_METADATA_SIZE])
{
    int length = snprintf(metadata, AW_METADATA_SIZE, METADATA_PREFIX "%d mode=%s bad=%" PRId64,
                          progress->memo != 0 || progress->has_first ? 2 : 1,
                          aw_mode_name(progress->mode), progress->bad_run);
    if (progress->memo != 0)
        length += snprintf(metadata + length, AW_METADATA_SIZE - (size_t)length, " memo=%" PRId64,
                           progress->memo);
    if (progress->has_first)
        length += snprintf(metadata + length, AW_METADATA_SIZE - (size_t)length, " first=%" PRId64,
                           progress->first);
    if (progress->mode != AW_MODE_APPEND)
        return;
    length += snprintf(metadata + length, AW_METADATA_SIZE - (size_t)length,
                       " order=%" PRId64 " partitions=%" PRId64 " phase=%" PRId64 " start=%" PRId64,
                       progress->order, progress->partitions, progress->phase, progress->start);
    if (progress->end != AW_NO_OFFSET)
        (void)snprintf(metadata + length, AW_METADATA_SIZE - (size_t)length,
                       " end=%" PRId64 " done=%d", progress->end, aw_progress_done(progress));
}

static bool take_text(const char **rest, const char *text)
{
    size_t length = strlen(text);
    if (strncmp(*rest, text, length) != 0)
        return false;
    *rest += length;
    return true;
}

static bool take_number(const char **rest, const char *label, int64_t least, int64_t *number)
{
    if (!take_text(rest, label))
        return false;
    char *after = NULL;
    errno = 0;
    *number = strtoll(*rest, &after, 10);
    bool valid = errno == 0 && after != *rest && *number >= least;
    *rest = after;
    return valid;
}

static bool take_mode(const char **rest, enum aw_mode *mode)
{
    if (!take_text(rest, " mode="))
        return false;
    for (*mode = AW_MODE_MERGE; *mode <= AW_MODE_ENRICH; (*mode)++) {
        if (take_text(rest, aw_mode_name(*mode)))
            return true;
    }
    return false;
}

/* It has one of its two words, or both. */
static bool take_format_2(const char **rest, struct aw_progress *progress)
{
    if (take_text(rest, " memo=") && !take_number(rest, "", 1, &progress->memo))
        return false;
    progress->has_first = take_text(rest, " first=");
    return progress->has_first ? take_number(rest, "", 0, &progress->first) : progress->memo != 0;
}

static bool take_append(const char **rest, struct aw_progress *progress)
{
    if (!take_number(rest, " order=", 0, &progress->order) ||
        !take_number(rest, " partitions=", 0, &progress->partitions) ||
        !take_number(rest, " phase=", 0, &progress->phase) ||
        !take_number(rest, " start=", AW_NO_OFFSET, &progress->start))
        return false;
    if (**rest == '\0')
        return true;
    int64_t done = 0;
    return take_number(rest, " end=", 0, &progress->end) && take_number(rest, " done=", 0, &done);
}

bool aw_progress_read(int64_t offset, struct aw_bytes metadata, struct aw_progress *progress,
                      struct aw_error *err)
{
    *progress = AW_NO_PROGRESS;
    if (offset < 0)
        return true;
    progress->offset = offset;

    char text[AW_METADATA_SIZE] = {0};
    if (metadata.size > 0)
        memcpy(text, metadata.data, metadata.size < sizeof text ? metadata.size : sizeof text - 1);
    const char *rest = text;
    int64_t format = 0;
    if (!take_number(&rest, METADATA_PREFIX, 0, &format))
        return true;
    if (format < 1 || format > AW_METADATA_FORMAT)
        return AW_FAIL(err, AW_ERROR_RUNTIME,
                       "its progress is stored in format %" PRId64
                       ", and this release reads 1 to %d\n"
                       "  run the release that wrote it, or a later one",
                       format, AW_METADATA_FORMAT);
    if (take_mode(&rest, &progress->mode) && take_number(&rest, " bad=", 0, &progress->bad_run) &&
        (format == 1 || take_format_2(&rest, progress)) &&
        (progress->mode != AW_MODE_APPEND || take_append(&rest, progress)) && *rest == '\0')
        return true;
    return AW_FAIL(err, AW_ERROR_RUNTIME,
                   "its stored progress is damaged: `%s`\n"
                   "  reset the group's offsets, or give the job a new `name`",
                   text);
}
