#include "service/job/retention.h"

#include "lib/base/memory.h"

bool retention_matters(const struct job *job, const struct job_input *input)
{
    if (job->enrich.emit == JOB_EMIT_CHANGES)
        return true;
    /* A side that is joined by time, or that has a `start`, is a history of events. */
    return input->match.kind != JOB_MATCH_NONE && input->as_of == JOB_AS_OF_NOW &&
           input->start.kind == JOB_AT_EARLIEST;
}

char *retention_warning(const struct job_input *input, const char *topic)
{
    return aw_format_text("%s can lose rows to retention, but %s is a table: %s\n"
                          "  set the topic's cleanup.policy to `compact`",
                          topic, input != NULL ? input->setting : "the output",
                          input != NULL ? "they are gone at the next start"
                                        : "they are missing until the next start");
}
