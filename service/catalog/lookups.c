#include "service/catalog/lookups.h"

#include <stdio.h>
#include <uuid/uuid.h>

enum {
    AGAIN_MS = 1000,
    FOREIGN_AGAIN_MS = 200,
    FORGET_AFTER_MS = 5000, /* since anybody asked */
    /* One new id a second is free. Beyond a budget, an id is judged by a listing of the input's
     * subjects, which overlooks only a namesake or a soft-deleted version. Those have plausible
     * ids, so plausible ids have the larger budget. */
    NEW_ID_COST_MS = 1000,
    IMPLAUSIBLE_BUDGET = 64,
    PLAUSIBLE_BUDGET = 1200,
    PLAUSIBLE_MARGIN = 1000,
};

struct lookup {
    struct question question;
    int64_t asked_ms;
    int64_t due_ms; /* INT64_MAX while the finding will do */
    struct finding finding;
};

static struct lookup *find(const struct lookups *lookups, const struct question *wanted)
{
    struct lookup *items = (void *)lookups->items.data;
    for (size_t i = 0; i < lookups->items.size / sizeof *items; i++) {
        const struct question *question = &items[i].question;
        if (question->topic == wanted->topic && question->part == wanted->part &&
            question->listing == wanted->listing &&
            (wanted->listing || aw_bytes_equal(aw_schema_ref_bytes(&question->ref),
                                               aw_schema_ref_bytes(&wanted->ref))))
            return &items[i];
    }
    return NULL;
}

static bool pay_for_new_id(struct lookups *lookups, const struct asking *asking)
{
    const struct aw_schema_ref *ref = &asking->question.ref;
    bool plausible = !ref->by_guid && ref->id <= (uint64_t)asking->highest_id + PLAUSIBLE_MARGIN;
    int64_t debt_ms =
        lookups->debt_until_ms > asking->now_ms ? lookups->debt_until_ms - asking->now_ms : 0;
    if (debt_ms / NEW_ID_COST_MS >= (plausible ? PLAUSIBLE_BUDGET : IMPLAUSIBLE_BUDGET))
        return false;
    lookups->debt_until_ms = asking->now_ms + debt_ms + NEW_ID_COST_MS;
    return true;
}

static struct lookup *find_or_add(struct lookups *lookups, const struct asking *asking)
{
    struct question question = asking->question;
    struct lookup *lookup = find(lookups, &question);
    if (lookup == NULL && !pay_for_new_id(lookups, asking)) {
        question.listing = true;
        lookup = find(lookups, &question);
    }
    if (lookup == NULL) {
        lookup = (void *)aw_buffer_reserve(&lookups->items, sizeof *lookup);
        lookups->items.size += sizeof *lookup;
        *lookup = (struct lookup){.question = question, .due_ms = asking->now_ms};
    }
    return lookup;
}

static enum catalog_answer condemn(const struct asking *asking, const struct finding *finding,
                                   struct aw_error *err)
{
    const struct aw_schema_ref *ref = &asking->question.ref;
    char name[UUID_STR_LEN];
    if (ref->by_guid)
        uuid_unparse_lower(ref->guid, name);
    else
        (void)snprintf(name, sizeof name, "%sid %u", ref->is_global ? "global " : "", ref->id);
    if (finding->kind == FINDING_FOREIGN) {
        aw_error_set(err, AW_ERROR_FOREIGN_SCHEMA,
                     "schema %s does not belong to this input: %s\n"
                     "  if it should, add its subject to %s.subjects",
                     name, finding->reason, asking->question.topic->settings->setting);
    } else if (finding->kind == FINDING_FORBIDDEN) {
        aw_error_set(err, AW_ERROR_UNKNOWN_SCHEMA,
                     "the registry still refuses schema %s (HTTP 403) after %d s, and the input's "
                     "subjects do not hold it\n"
                     "  check that the producer uses the same registry, and this job's rights",
                     name, CATALOG_PATIENCE_MS / 1000);
    } else {
        aw_error_set(err, AW_ERROR_UNKNOWN_SCHEMA,
                     "the registry still does not know schema %s after %d s\n"
                     "  check that the producer uses the same registry%s",
                     name, CATALOG_PATIENCE_MS / 1000,
                     ref->is_global ? ", and that it is Apicurio's, as `framing` says"
                                    : " and context");
    }
    return CATALOG_BAD;
}

static void repeat_by(struct lookup *lookup, int64_t time_ms)
{
    if (time_ms < lookup->due_ms)
        lookup->due_ms = time_ms;
}

enum catalog_answer lookups_ask(struct lookups *lookups, const struct asking *asking,
                                const struct registry_schema **schema, struct aw_error *err)
{
    struct lookup *lookup = find_or_add(lookups, asking);
    const struct finding *finding = &lookup->finding;
    lookup->asked_ms = asking->now_ms;
    *schema = finding->schema;
    if (finding->kind == FINDING_ADMITTED)
        return CATALOG_FOUND;
    if (finding->kind == FINDING_FAILED)
        repeat_by(lookup, finding->begun_ms + AGAIN_MS);
    if (finding->kind == FINDING_NONE || finding->kind == FINDING_FAILED)
        return CATALOG_PENDING;
    /* A finding condemns only records that existed long enough before its look-up began. */
    bool foreign = finding->kind == FINDING_FOREIGN;
    int64_t decisive_ms = asking->deadline_ms - (foreign ? CATALOG_PATIENCE_MS - 1 : 0);
    if (finding->begun_ms >= decisive_ms)
        return condemn(asking, finding, err);
    repeat_by(lookup, finding->begun_ms + (foreign ? FOREIGN_AGAIN_MS : AGAIN_MS));
    repeat_by(lookup, asking->deadline_ms);
    return CATALOG_MISSING;
}

int64_t lookups_next(struct lookups *lookups, int64_t now_ms, struct question *question)
{
    struct lookup *items = (void *)lookups->items.data;
    int64_t due_ms = INT64_MAX;
    for (size_t i = lookups->items.size / sizeof *items; i-- > 0;) {
        if (items[i].due_ms == INT64_MAX && now_ms - items[i].asked_ms > FORGET_AFTER_MS) {
            lookups->items.size -= sizeof *items;
            items[i] = items[lookups->items.size / sizeof *items];
        } else if (items[i].due_ms < due_ms) {
            due_ms = items[i].due_ms;
            *question = items[i].question;
        }
    }
    return due_ms;
}

void lookups_answer(struct lookups *lookups, const struct question *question,
                    const struct finding *finding)
{
    struct lookup *lookup = find(lookups, question);
    lookup->finding = *finding;
    lookup->due_ms = INT64_MAX;
    /* Whoever waits may be slow to ask again, and must still find the answer. */
    if (lookup->asked_ms < finding->begun_ms)
        lookup->asked_ms = finding->begun_ms;
    /* Only ids that lead nowhere use up the budget. */
    if (finding->kind == FINDING_ADMITTED)
        lookups->debt_until_ms -= NEW_ID_COST_MS;
}

void lookups_free(struct lookups *lookups)
{
    aw_buffer_free(&lookups->items);
}
