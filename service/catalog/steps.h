/* The `where` and `compute` of the inputs, the sides and the output, checked for one draft. */
#pragma once

#include "service/catalog/plan.h"

struct steps {
    const struct catalog_step **inputs; /* for each of the draft's; NULL where there is none */
    const struct catalog_step *output;  /* or NULL */
};

/* The neighbours of `inputs[index]` that are of the same entry of the job. */
struct aw_input_range steps_entry_range(const struct catalog_topic *inputs, size_t count,
                                        size_t index);

/* Those that are no sides. */
struct aw_input_range steps_stream_range(const struct catalog_topic *inputs, size_t count);

/* Reconciles `request`, whose inputs are `topics`, with the computed fields added to it. Sets the
 * folded values of `scopes`, if the job has an expression. Fails as aw_reconcile does. */
AW_MUST_USE bool steps_reconcile(struct steps *steps, struct scopes *scopes,
                                 const struct catalog_topic *topics,
                                 struct aw_reconcile_request *request,
                                 struct aw_reconciled *reconciled, struct aw_error *err);

/* Adds to aw_reconciled_explain's result, once for each entry of the job:
 *
 *   "expressions": [{"setting": "inputs.0.where", "text": "n > 1"},
 *                   {"setting": "output.compute.m", "text": "n * 2", "field": "m", "type": "long"}]
 */
void steps_explain(const struct steps *steps, size_t input_count, json_t *explanation);
