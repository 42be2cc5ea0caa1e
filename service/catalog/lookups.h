/* The schemas that records name and the plan does not have: which to look up, when, and what came
 * of it. Memory and requests are bounded, however many distinct ids arrive. The caller locks. */
#pragma once

#include "service/catalog/plan.h"
#include "service/registry/registry.h"

enum {
    CATALOG_PATIENCE_MS = 10000, /* for an id that the registry does not know */
    FINDING_REASON_SIZE = 512,
};

enum catalog_answer {
    CATALOG_FOUND,
    CATALOG_PENDING, /* being looked up, or the registry is down: ask again after a refresh */
    CATALOG_MISSING, /* not the input's so far; asking again, with a deadline, keeps it looking */
    CATALOG_BAD,     /* `err` condemns the record */
};

struct question {
    const struct catalog_topic *topic; /* compared by address */
    enum catalog_part part;
    bool listing; /* not about `ref`: have the plan hold all that the input's subjects list */
    struct aw_schema_ref ref;
};

enum finding_kind {
    FINDING_NONE,   /* not looked up yet */
    FINDING_FAILED, /* the registry gave no answer */
    FINDING_ADMITTED,
    FINDING_UNKNOWN,   /* and what every listing ends in */
    FINDING_FORBIDDEN, /* counts as unknown */
    FINDING_FOREIGN,
};

struct finding {
    enum finding_kind kind;
    int64_t begun_ms;
    const struct registry_schema *schema; /* admitted */
    char reason[FINDING_REASON_SIZE];     /* foreign */
};

/* Zero is an empty one. */
struct lookups {
    struct aw_buffer items;
    int64_t debt_until_ms; /* each new id moves this on; time pays it off */
};

struct asking {
    struct question question;
    int64_t deadline_ms; /* as catalog_find's */
    int64_t now_ms;
    uint32_t highest_id;
};

/* Answers as catalog_find does; for CATALOG_FOUND it gives the schema. */
AW_MUST_USE enum catalog_answer lookups_ask(struct lookups *lookups, const struct asking *asking,
                                            const struct registry_schema **schema,
                                            struct aw_error *err);

/* When `question`, the first that is due, should be looked up; INT64_MAX if there is none. Forgets
 * the findings that nobody asks for any more. */
int64_t lookups_next(struct lookups *lookups, int64_t now_ms, struct question *question);

/* For a question from lookups_next. */
void lookups_answer(struct lookups *lookups, const struct question *question,
                    const struct finding *finding);

void lookups_free(struct lookups *lookups);
