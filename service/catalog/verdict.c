#include "service/catalog/verdict.h"

#include "lib/reconcile/explain.h"

void draft_explain_refusal(const struct draft_part *part, enum registry_status status,
                           struct aw_error *err)
{
    aw_error_prefix(err, "the registry refuses the new schema of subject %s", part->subject);
    if (status == REGISTRY_INCOMPATIBLE)
        aw_reconciled_advise_refusal(&part->reconciled, part->subject, err);
    else
        aw_error_advise(err, "`avroweld plan --schema` prints it; check that the subject takes "
                             "writes");
}

enum draft_verdict draft_ask_verdict(const struct draft_part *part, struct registry *registry,
                                     struct aw_error *err)
{
    if (part->published_version == 0)
        return DRAFT_NEW;
    if (!part->reconciled.changed)
        return DRAFT_UNCHANGED;
    enum registry_status status = registry_check(registry, part->subject, part->text, err);
    if (status == REGISTRY_OK)
        return DRAFT_ACCEPTED;
    if (status != REGISTRY_INCOMPATIBLE && status != REGISTRY_INVALID)
        return DRAFT_UNANSWERED;
    draft_explain_refusal(part, status, err);
    return DRAFT_REFUSED;
}
