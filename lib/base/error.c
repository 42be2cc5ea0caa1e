#include "lib/base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Joins three parts, any of which may be the old message. A cut never splits a character. */
static void compose(struct aw_error *err, const char *first, const char *between, const char *last)
{
    char whole[2 * AW_ERROR_MESSAGE_SIZE + 16];
    (void)snprintf(whole, sizeof whole, "%s%s%s", first, between, last);
    size_t length = strnlen(whole, AW_ERROR_MESSAGE_SIZE - 1);
    while (length > 0 && ((unsigned char)whole[length] & 0xC0U) == 0x80U)
        length--;
    memcpy(err->message, whole, length);
    err->message[length] = '\0';
}

void aw_error_set(struct aw_error *err, enum aw_error_kind kind, const char *format, ...)
{
    char text[AW_ERROR_MESSAGE_SIZE + 1];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    err->kind = kind;
    compose(err, text, "", "");
}

void aw_error_prefix(struct aw_error *err, const char *format, ...)
{
    char context[AW_ERROR_MESSAGE_SIZE + 1];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(context, sizeof context, format, arguments);
    va_end(arguments);
    compose(err, context, ": ", err->message);
}

void aw_error_advise(struct aw_error *err, const char *format, ...)
{
    char advice[AW_ERROR_MESSAGE_SIZE + 1];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(advice, sizeof advice, format, arguments);
    va_end(arguments);
    compose(err, err->message, "\n  ", advice);
}

const char *aw_error_kind_name(enum aw_error_kind kind)
{
    static const char *const names[AW_ERROR_KIND_COUNT] = {
        [AW_ERROR_NONE] = "none",
        [AW_ERROR_RUNTIME] = "runtime",
        [AW_ERROR_USAGE] = "usage",
        [AW_ERROR_SCHEMA] = "schema",
        [AW_ERROR_TRANSIENT] = "transient",
        [AW_ERROR_FRAMING] = "framing",
        [AW_ERROR_UNKNOWN_SCHEMA] = "unknown_schema",
        [AW_ERROR_FOREIGN_SCHEMA] = "foreign_schema",
        [AW_ERROR_MALFORMED] = "malformed",
        [AW_ERROR_CONVERSION] = "conversion",
        [AW_ERROR_TOO_LARGE] = "too_large",
        [AW_ERROR_REFUSED] = "refused",
        [AW_ERROR_NO_MATCH] = "no_match",
        [AW_ERROR_EXPRESSION] = "expression",
        [AW_ERROR_NO_KEY] = "no_key",
        [AW_ERROR_NO_BEFORE] = "no_before",
        [AW_ERROR_UNAVAILABLE] = "unavailable",
        [AW_ERROR_UNSUPPORTED_EVENT] = "unsupported_event",
    };
    return names[kind];
}
