#include "service/base/log.h"

#include <jansson.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "lib/base/memory.h"
#include "service/base/clock.h"
#include "service/base/text.h"

enum {
    THROTTLE_MS = 10000,
    /* Masking less than this would garble ordinary words, and so spell the secret out. */
    SHORTEST_SECRET = 4,
};

static const char erase_line[] = "\r\033[K";

static struct {
    pthread_mutex_t lock;
    enum log_level threshold;
    enum log_format format;
    char **secrets;
    size_t secret_count;
    struct aw_buffer progress;
} logger = {.lock = PTHREAD_MUTEX_INITIALIZER, .threshold = LOG_LEVEL_INFO};

const char *const log_level_names[] = {"debug", "info", "warning", "error", NULL};
const char *const log_format_names[] = {"text", "json", NULL};

void log_configure(enum log_level threshold, enum log_format format)
{
    pthread_mutex_lock(&logger.lock);
    logger.threshold = threshold;
    logger.format = format;
    pthread_mutex_unlock(&logger.lock);
}

static size_t longest_secret_at(const char *text)
{
    size_t longest = 0;
    for (size_t i = 0; i < logger.secret_count; i++) {
        size_t length = strlen(logger.secrets[i]);
        if (length > longest && strncmp(text, logger.secrets[i], length) == 0)
            longest = length;
    }
    return longest;
}

static void add_secret(const char *secret)
{
    logger.secrets = aw_reallocate(logger.secrets, logger.secret_count + 1, sizeof(char *));
    logger.secrets[logger.secret_count++] = aw_copy_text(secret);
}

void log_hide_secret(const char *secret)
{
    if (secret == NULL || strlen(secret) < SHORTEST_SECRET)
        return;
    pthread_mutex_lock(&logger.lock);
    if (longest_secret_at(secret) != strlen(secret))
        add_secret(secret);
    pthread_mutex_unlock(&logger.lock);
}

void log_replace_secret(const char *retired, const char *secret)
{
    pthread_mutex_lock(&logger.lock);
    /* Even if it is there already, as each holder retires its own copy. */
    if (strlen(secret) >= SHORTEST_SECRET)
        add_secret(secret);
    for (size_t i = 0; retired != NULL && i < logger.secret_count; i++) {
        if (strcmp(logger.secrets[i], retired) == 0) {
            free(logger.secrets[i]);
            logger.secrets[i] = logger.secrets[--logger.secret_count];
            break;
        }
    }
    pthread_mutex_unlock(&logger.lock);
}

static void append_safely(struct aw_buffer *out, const char *text)
{
    while (*text != '\0') {
        size_t hidden = longest_secret_at(text);
        if (hidden > 0) {
            aw_buffer_append_text(out, TEXT_MASK);
            text += hidden;
        } else if (strncmp(text, "\n  ", 3) == 0) {
            aw_buffer_append_byte(out, (uint8_t)*text++);
        } else {
            text += text_append_character(out, text);
        }
    }
}

char *log_sanitize(const char *text)
{
    struct aw_buffer out = {0};
    pthread_mutex_lock(&logger.lock);
    append_safely(&out, text);
    pthread_mutex_unlock(&logger.lock);
    aw_buffer_append_byte(&out, '\0');
    return (char *)out.data;
}

/* One write, so that lines of several processes do not mix. */
static void emit(struct aw_buffer *out)
{
    (void)fputs(aw_buffer_text(out), stderr);
    aw_buffer_free(out);
}

static void append_json_line(struct aw_buffer *out, enum log_level level, const char *message)
{
    struct aw_buffer safe = {0};
    append_safely(&safe, message);
    json_t *line = json_pack("{s:s, s:s, s:s}", "time", text_of_time(clock_wall_ms()).text, "level",
                             log_level_names[level], "message", aw_buffer_text(&safe));
    text_append_json(out, line, JSON_COMPACT);
    json_decref(line);
    aw_buffer_free(&safe);
}

static void write_message(enum log_level level, const char *message)
{
    struct aw_buffer out = {0};
    if (logger.progress.size > 0)
        aw_buffer_append_text(&out, erase_line);
    if (logger.format == LOG_FORMAT_JSON) {
        append_json_line(&out, level, message);
    } else {
        aw_buffer_printf(&out, "%s: ", log_level_names[level]);
        append_safely(&out, message);
    }
    aw_buffer_append_byte(&out, '\n');
    aw_buffer_append(&out, logger.progress.data, logger.progress.size);
    emit(&out);
}

AW_PRINTF(3, 0)
static void write_formatted(enum log_level level, uint64_t suppressed, const char *format,
                            va_list arguments)
{
    pthread_mutex_lock(&logger.lock);
    char *message = NULL;
    if (level >= logger.threshold && vasprintf(&message, format, arguments) >= 0) {
        struct aw_buffer whole = {0};
        aw_buffer_append_text(&whole, message);
        if (suppressed > 0)
            aw_buffer_printf(&whole, " (%ju more like it left out)", (uintmax_t)suppressed);
        write_message(level, aw_buffer_text(&whole));
        aw_buffer_free(&whole);
        free(message);
    }
    pthread_mutex_unlock(&logger.lock);
}

void log_write(enum log_level level, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_formatted(level, 0, format, arguments);
    va_end(arguments);
}

void log_throttled(struct log_throttle *throttle, enum log_level level, const char *format, ...)
{
    int64_t now = clock_monotonic_ms();
    if (now < throttle->next_ms) {
        throttle->suppressed++;
        return;
    }
    va_list arguments;
    va_start(arguments, format);
    write_formatted(level, throttle->suppressed, format, arguments);
    va_end(arguments);
    *throttle = (struct log_throttle){.next_ms = now + THROTTLE_MS};
}

bool log_shows_progress(void)
{
    pthread_mutex_lock(&logger.lock);
    bool is_text = logger.format == LOG_FORMAT_TEXT;
    pthread_mutex_unlock(&logger.lock);
    return is_text && isatty(STDERR_FILENO);
}

/* A line that wraps could not be erased. */
static void cut_to_terminal(struct aw_buffer *line)
{
    struct winsize window = {0};
    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &window) != 0 || window.ws_col == 0 ||
        line->size < window.ws_col)
        return;
    line->size = window.ws_col - 1U;
    while (line->size > 0 && text_continues_character(line->data[line->size]))
        line->size--;
}

void log_progress(const char *line)
{
    if (!log_shows_progress())
        return;
    pthread_mutex_lock(&logger.lock);
    logger.progress.size = 0;
    append_safely(&logger.progress, line != NULL ? line : "");
    cut_to_terminal(&logger.progress);
    (void)fprintf(stderr, "%s%s", erase_line, aw_buffer_text(&logger.progress));
    pthread_mutex_unlock(&logger.lock);
}

int log_failure(const struct aw_error *err)
{
    log_progress(NULL);
    log_write(LOG_LEVEL_ERROR, "%s", err->message);
    switch (err->kind) {
    case AW_ERROR_USAGE:
        return EXIT_USAGE;
    case AW_ERROR_SCHEMA:
        return EXIT_SCHEMA;
    default:
        return EXIT_FAILURE;
    }
}
