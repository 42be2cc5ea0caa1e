/* Reconciles a job that is written in a few lines, and runs records through the result. The inputs
 * are the topics a, b, c and d. JSON is written with single quotes. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "lib/reconcile/reconcile.h"

enum {
    MOST_TRIAL_INPUTS = 4
};

struct trial_input {
    const char *schemas; /* as in shorthand.h; `;` parts versions, and `&` subjects */
    const char *fields;  /* lists are parted by spaces */
    const char *drop;
    const char *rename; /* `path=name` */
    const char *cast;   /* `path=type` */
    bool may_be_absent;
    const char *topic; /* in place of its letter */
    const char *pattern;
    const char *side; /* makes it one of `sides`, with this lookup */
    const char *into;
    bool collects;
};

struct trial_job {
    struct trial_input inputs[MOST_TRIAL_INPUTS];
    enum aw_combination combination;
    enum aw_conflict_policy on_conflict;
    const char *published;
    const struct aw_reconciled *after; /* or else, whose output is published */
    const char *record_name;
    const char *source_field;
    const char *drop; /* of the output */
    size_t stream;
};

#define SCHEMAS(first, second) .inputs = {{.schemas = (first)}, {.schemas = (second)}}
#define SCHEMA(only) .inputs = {{.schemas = (only)}}
#define JOB(...) (&(const struct trial_job){__VA_ARGS__})

/* Each test's teardown. */
int trial_end(void **state);
#define TRIAL(test) cmocka_unit_test_teardown(test, trial_end)

struct aw_arena *trial_arena(void);
const struct aw_reconcile_request *trial_request(const struct trial_job *job);

/* Checks that the output is `expected`, and that reconciling against it changes nothing. */
const struct aw_reconciled *assert_output(const struct trial_job *job, const char *expected);

/* `parts` are parted by `...`, and must come in that order. */
void assert_says(const char *message, const char *parts);
void assert_refused(const struct trial_job *job, enum aw_error_kind kind, const char *parts);

/* If the job's refusal advises a cast, checks that the cast settles it. Returns whether it does. */
bool assert_advised_cast_works(const struct trial_job *job);

/* The output schema as compact JSON. */
const char *trial_json(const struct aw_reconciled *result);

/* The text form of a record. */
const char *trial_text(const struct aw_type *type, struct aw_bytes record);

/* The text form of what `mapping` makes of `json`, or `bad: ` and the error. */
const char *trial_run(const struct aw_mapping *mapping, const struct aw_type *from,
                      const struct aw_type *to, const char *json);

/* `writer` is a topic and the writer's number, from 1: `a1`, `b2`. */
const char *trial_convert(const struct aw_reconciled *result, const char *writer, const char *json);

#define assert_becomes(result, writer, json, wanted)                                               \
    assert_string_equal(trial_convert(result, writer, json), wanted)
#define assert_bad(result, writer, json, parts)                                                    \
    assert_says(trial_convert(result, writer, json), "bad: ..." parts)
