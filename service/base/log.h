/* Messages on standard error, as lines for people or as JSON. Any thread may call these. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "lib/base/error.h"

enum log_level {
    LOG_LEVEL_DEBUG,
    LOG_LEVEL_INFO,
    LOG_LEVEL_WARNING,
    LOG_LEVEL_ERROR,
};

enum log_format {
    LOG_FORMAT_TEXT,
    LOG_FORMAT_JSON,
};

/* Exit statuses beside EXIT_SUCCESS and EXIT_FAILURE. */
enum {
    EXIT_USAGE = 2,
    EXIT_SCHEMA = 3,
};

/* In the order of their enums, and ended by NULL. */
extern const char *const log_level_names[];
extern const char *const log_format_names[];

void log_configure(enum log_level threshold, enum log_format format);

/* Control characters and invalid UTF-8 are escaped, so users' text cannot forge a line; only a
 * newline followed by two spaces (a line of advice) stays one. Known secrets are masked. */
void log_write(enum log_level level, const char *format, ...) AW_PRINTF(2, 3);

/* Has every later message mask this text, if it is four bytes or longer. It is copied. */
void log_hide_secret(const char *secret);

/* For secrets that expire, lest their list grow for ever: masks `secret`, and no longer `retired`,
 * which is NULL or was given here before. */
void log_replace_secret(const char *retired, const char *secret);

/* The text as a message would show it, for other places that people read. Release with free(). */
AW_MUST_USE char *log_sanitize(const char *text);

/* Keeps a repeating message from flooding the log. Zero is a fresh one; one thread uses it. */
struct log_throttle {
    int64_t next_ms;
    uint64_t suppressed;
};

/* Writes at most one message in ten seconds, and says how many were left out. */
void log_throttled(struct log_throttle *throttle, enum log_level level, const char *format, ...)
    AW_PRINTF(3, 4);

/* Whether standard error is a terminal that shows text logs. */
bool log_shows_progress(void);

/* Replaces the line kept below the messages on a terminal; NULL removes it. */
void log_progress(const char *line);

/* Logs the error and returns the exit status for its kind. */
int log_failure(const struct aw_error *err);
