#include "service/operators/operator.h"

bool chain_bind(struct stream_operator *first, const struct catalog_plan *plan,
                struct aw_error *err)
{
    for (struct stream_operator *each = first; each != NULL; each = each->next) {
        if (each->bind != NULL && !each->bind(each, plan, err))
            return false;
    }
    return true;
}

/* Each goes only once those before it are ready. */
bool chain_prepare(struct stream_operator *first, struct operator_poll *poll, bool *is_ready,
                   struct aw_error *err)
{
    *is_ready = true;
    for (struct stream_operator *each = first; each != NULL && *is_ready; each = each->next) {
        if (each->prepare != NULL && !each->prepare(each, poll, is_ready, err))
            return false;
    }
    return true;
}

bool chain_poll(struct stream_operator *first, struct operator_poll *poll, struct aw_error *err)
{
    for (struct stream_operator *each = first; each != NULL; each = each->next) {
        if (each->poll != NULL && !each->poll(each, poll, err))
            return false;
    }
    return true;
}

void chain_committed(struct stream_operator *first)
{
    for (struct stream_operator *each = first; each != NULL; each = each->next) {
        if (each->committed != NULL)
            each->committed(each);
    }
}

void chain_restore(struct stream_operator *first, const struct assignment *assignment)
{
    for (struct stream_operator *each = first; each != NULL; each = each->next) {
        if (each->restore != NULL)
            each->restore(each, assignment);
    }
}

bool chain_is_behind(struct stream_operator *first)
{
    for (struct stream_operator *each = first; each != NULL; each = each->next) {
        if (each->is_behind != NULL && each->is_behind(each))
            return true;
    }
    return false;
}

bool chain_resume(struct stream_operator *first, bool *is_done, struct aw_error *err)
{
    for (struct stream_operator *each = first; each != NULL; each = each->next) {
        if (each->resume != NULL && !each->resume(each, is_done, err))
            return false;
    }
    return true;
}

void chain_checkpoint(struct stream_operator *first)
{
    for (struct stream_operator *each = first; each != NULL; each = each->next) {
        if (each->checkpoint != NULL)
            each->checkpoint(each);
    }
}

void chain_report(struct stream_operator *first, struct metrics *metrics, int64_t now_ms)
{
    for (struct stream_operator *each = first; each != NULL; each = each->next) {
        if (each->report != NULL)
            each->report(each, metrics, now_ms);
    }
}

void chain_destroy(struct stream_operator *first)
{
    while (first != NULL) {
        struct stream_operator *next = first->next;
        first->destroy(first);
        first = next;
    }
}
