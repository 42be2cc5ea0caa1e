#include "service/catalog/verdict.h"

#include <ctype.h>

#include "lib/reconcile/explain.h"

enum {
    LONGEST_QUOTE = 160,
};

/* The start of a server's answer, on one line: some print both schemas whole. */
static void quote_briefly(const char *answer, struct aw_buffer *out)
{
    const char *at = answer;
    for (; *at != '\0' && (out->size < LONGEST_QUOTE || !isascii(*at)); at++) {
        if (!isspace((unsigned char)*at))
            aw_buffer_append_byte(out, (uint8_t)*at);
        else if (!isspace((unsigned char)at[1]))
            aw_buffer_append_byte(out, ' ');
    }
    aw_buffer_append_text(out, *at != '\0' ? "..." : "");
}

void draft_explain_refusal(const struct draft_part *part, enum registry_status status,
                           struct aw_error *err)
{
    struct aw_buffer quote = {0};
    quote_briefly(err->message, &quote);
    struct aw_error advice = {0};
    if (status == REGISTRY_INCOMPATIBLE) {
        aw_reconciled_advise_refusal(&part->reconciled, part->subject, &advice);
    } else {
        aw_error_set(&advice, AW_ERROR_SCHEMA, "%s", aw_buffer_text(&quote));
        aw_error_advise(&advice, "`avroweld plan --schema` prints it; check that the subject takes "
                                 "writes");
    }
    /* The first line of advice names the field. */
    aw_error_set(err, AW_ERROR_SCHEMA, "the registry refuses the new schema of subject %s: %s",
                 part->subject, advice.message + strspn(advice.message, "\n "));
    if (status == REGISTRY_INCOMPATIBLE)
        aw_error_advise(err, "(the registry's answer: %s)", aw_buffer_text(&quote));
    aw_buffer_free(&quote);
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
