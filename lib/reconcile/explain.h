/* What reconciling decided and why, for `plan`, `/status` and error messages. */
#pragma once

#include "lib/reconcile/reconcile.h"

/* The explanation as JSON. The caller owns it, and it borrows nothing.
 *
 *   {"record": "shop.Order",             the output's full name; null for a key that has none
 *    "inputs": ["orders.web", ...],      the topics of inputs and sides, in order; one may repeat
 *    "sources": [                        one for each of "inputs"; null for what it lacks
 *      {"setting": "sides.0",
 *       "pattern": null,                 that the topic matched
 *       "side": true,
 *       "lookup": "buyer = id, as of now",
 *       "into": "customer",
 *       "collect": false}],              true makes the conversion of its `into` "collect"
 *    "fields": [                         depth first, in output order
 *      {"path": "ship.zip",              through arrays and maps as in a job file: `items.sku`
 *       "type": "string?",               as aw_type_describe writes it
 *       "inputs": [                      one for each of "inputs"
 *         null,                          this input lacks the field
 *         {"path": "ship.zip",           in the input's own spelling; "" for an `into`
 *          "type": "int",                in its newest version that has the field
 *          "version": 3,
 *          "conversion": "text"}]}],     copy, fields, widen, convert, text, cast, constant
 *                                        or compute
 *    "dropped": [...],                   what `output.drop` takes, each as in "fields"
 *    "warnings": [
 *      {"kind": "case",                  case, doc, widen, string, coarse or dropped
 *       "path": "userId",
 *       "message": "`userId` and `userid` differ only by case ..."}],
 *    "published": true,                  whether the request had a published schema
 *    "changes": [                        from the published schema; empty without one
 *      {"kind": "retyped",               added, removed, nullable, promoted, symbols,
 *                                        retyped or renamed
 *       "path": "total",                 "" for the top level
 *       "from": "int", "to": "string",   types, or for `renamed` names; null where there is none
 *       "backward": false,               whether the level BACKWARD accepts it
 *       "message": "`total` changes from int to string"}]}
 *
 * A key that is not a record is one field whose path is "". The fields of a recursive type are
 * listed once, and so are those of a shared type once the list is thousands long. */
AW_MUST_USE json_t *aw_reconciled_explain(const struct aw_reconciled *reconciled);

/* For a schema that the registry refused: adds to `err` a line for each field to blame (the changes
 * that BACKWARD refuses, or else all), and the remedies. `subject` is the output's. */
void aw_reconciled_advise_refusal(const struct aw_reconciled *reconciled, const char *subject,
                                  struct aw_error *err);
