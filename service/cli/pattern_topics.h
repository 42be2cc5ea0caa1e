/* The topics that a job's patterns take, for the commands that do not run the service. */
#pragma once

#include "service/registry/registry.h"

/* Names that some pattern takes, each once. Zero is an empty list. */
struct pattern_topics {
    const char **names;
    size_t count;
    struct aw_table seen;
};

/* Adds a copy of the name if a pattern takes it. */
void pattern_topics_offer(struct pattern_topics *topics, const struct job *job, const char *name,
                          struct aw_arena *arena);

/* Offers TOPIC for the subject TOPIC-value, unless the job gives that subject to another topic, or
 * other subjects to this one. */
void pattern_topics_offer_subject(struct pattern_topics *topics, const struct job *job,
                                  const char *subject, struct aw_arena *arena);

void pattern_topics_sort(struct pattern_topics *topics);

/* The first pattern that takes none of them, or NULL. */
const struct job_input *pattern_topics_find_unmatched(const struct pattern_topics *topics,
                                                      const struct job *job);

/* This and the next give the names in order, fail if a pattern takes none, and ask nothing for a
 * job that has no pattern. */
AW_MUST_USE bool pattern_topics_of_broker(struct pattern_topics *topics, const struct job *job,
                                          struct aw_arena *arena, struct aw_error *err);

/* Goes by the subjects, unless their list may be cut. Returns the job to draft the value's schema
 * with, in `arena`, or NULL. */
AW_MUST_USE const struct job *
pattern_topics_of_registry(struct pattern_topics *topics, const struct job *job,
                           struct registry *registry, struct aw_arena *arena, struct aw_error *err);
