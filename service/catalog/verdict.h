/* What the registry says to an output schema, and what to do about a refusal. */
#pragma once

#include "service/catalog/draft.h"

enum draft_verdict {
    DRAFT_NEW,       /* the subject has no schema yet */
    DRAFT_UNCHANGED, /* nothing would be registered */
    DRAFT_ACCEPTED,
    DRAFT_REFUSED,    /* `err` is AW_ERROR_SCHEMA, and names the fields and the remedies */
    DRAFT_UNANSWERED, /* `err` says why */
};

/* Turns the registry's refusal of a part, in `err`, into one that names the fields to blame. */
void draft_explain_refusal(const struct draft_part *part, enum registry_status status,
                           struct aw_error *err);

/* What the registry would say to a reconciled part. */
AW_MUST_USE enum draft_verdict draft_ask_verdict(const struct draft_part *part,
                                                 struct registry *registry, struct aw_error *err);
