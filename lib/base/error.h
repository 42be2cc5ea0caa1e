/* Errors, classed by remedy. A message says what and where; a second line, indented by two
 * spaces, says what to do. */
#pragma once

#include <stdbool.h>

#include "lib/base/attributes.h"

enum aw_error_kind {
    AW_ERROR_NONE,
    AW_ERROR_RUNTIME,   /* the operator must act */
    AW_ERROR_USAGE,     /* the command line or the job file is wrong */
    AW_ERROR_SCHEMA,    /* schemas are missing, irreconcilable or refused */
    AW_ERROR_TRANSIENT, /* the same call may succeed later */
    /* The rest condemn one record. */
    AW_ERROR_FRAMING,
    AW_ERROR_UNKNOWN_SCHEMA,
    AW_ERROR_FOREIGN_SCHEMA,
    AW_ERROR_MALFORMED,
    AW_ERROR_CONVERSION,
    AW_ERROR_TOO_LARGE,
    AW_ERROR_REFUSED,
    AW_ERROR_NO_MATCH,
    AW_ERROR_EXPRESSION,
    AW_ERROR_NO_KEY,
    AW_ERROR_NO_BEFORE,
    AW_ERROR_UNAVAILABLE,
    AW_ERROR_UNSUPPORTED_EVENT,
    AW_ERROR_KIND_COUNT,
};

enum {
    AW_ERROR_FIRST_BAD_RECORD = AW_ERROR_FRAMING,
    AW_ERROR_MESSAGE_SIZE = 2048,
};

struct aw_error {
    enum aw_error_kind kind;
    char message[AW_ERROR_MESSAGE_SIZE];
};

AW_RARE void aw_error_set(struct aw_error *err, enum aw_error_kind kind, const char *format, ...)
    AW_PRINTF(3, 4);

/* Sets the error and is false, for `return AW_FAIL(...)`. */
#define AW_FAIL(err, kind, ...) (aw_error_set(err, kind, __VA_ARGS__), false)

/* Puts "context: " before the message. */
AW_RARE void aw_error_prefix(struct aw_error *err, const char *format, ...) AW_PRINTF(2, 3);

/* Adds a line that says what to do. */
AW_RARE void aw_error_advise(struct aw_error *err, const char *format, ...) AW_PRINTF(2, 3);

/* A stable snake_case word: the `avroweld.reason` header and the `reason` metric label. */
const char *aw_error_kind_name(enum aw_error_kind kind);
