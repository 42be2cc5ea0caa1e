/* The one table of settings. It drives reading, job_describe, the reference page and the JSON
 * Schema. */
#pragma once

#include "service/job/job.h"
#include "service/job/quantity.h"

/* How a value is written, and so what type its member has. */
enum setting_form {
    SETTING_SECTION,
    SETTING_INPUTS, /* this and the next: a list of "inputs[]" sections */
    SETTING_SIDES,
    SETTING_TEXT,
    SETTING_TOPIC,
    SETTING_PATTERN,
    SETTING_FIELD_NAME,
    SETTING_FULL_NAME,
    SETTING_BOOLEAN,
    SETTING_WORD,     /* an enum */
    SETTING_QUANTITY, /* an int64_t */
    SETTING_SUBJECTS, /* this and the next four: an array with a count */
    SETTING_PATHS,
    SETTING_MATCH_PATHS,
    SETTING_RENAMES,
    SETTING_CASTS,
    SETTING_EXPRESSION,      /* a struct aw_expr * */
    SETTING_EXPRESSIONS,     /* a struct job_expressions */
    SETTING_EXPRESSION_LIST, /* the same, with no names */
    SETTING_KEY,
    SETTING_VARS,
    SETTING_POSITION,
    SETTING_MATCH,
    SETTING_STREAM,
    SETTING_ADDRESS,
    SETTING_HEADERS,
    SETTING_KAFKA,
};

/* Where a setting has an effect. Anywhere else it is refused. */
enum setting_use {
    SETTING_ALWAYS,
    SETTING_IN_MERGE,
    SETTING_IN_APPEND,
    SETTING_IN_ENRICH,
    SETTING_WITH_SIDES,
    SETTING_ON_MERGED,
    SETTING_ON_HEADS,
    SETTING_ON_SIDES,
    SETTING_ON_UNWRAPPED,
    SETTING_ON_UNWRAPPED_INPUTS,
};

enum setting_secrecy {
    SETTING_PUBLIC,
    SETTING_PRIVATE, /* left out of job_describe; too often a common word to mask in the log */
    SETTING_SECRET,
};

struct setting {
    const char *path; /* "" is the whole file, and "inputs[]" one entry of `inputs` or `sides` */
    enum setting_form form;
    enum quantity_kind quantity;
    size_t offset;            /* in struct job, or below "inputs[]" in struct job_input */
    size_t count_offset;      /* of an array's count */
    const char *const *words; /* in the order of the member's enum, and ended by NULL */
    int64_t minimum;
    int64_t maximum;
    bool is_required;
    const char *fallback; /* the default, as a job file would spell it */
    const char *derived;  /* or in words, how the default follows from other settings */
    enum setting_use use;
    enum setting_secrecy secrecy;
    const char *help;
};

extern const struct setting settings[];
extern const size_t setting_count;

/* Each is NULL when there is none. `previous` is NULL to get the first child. */
const struct setting *setting_find(const char *path);
const struct setting *setting_child(const struct setting *parent, const char *key);
const struct setting *setting_next_child(const struct setting *parent,
                                         const struct setting *previous);

#define SETTING_EACH_CHILD(row, parent)                                                            \
    for (const struct setting *(row) = setting_next_child(parent, NULL); (row) != NULL;            \
         (row) = setting_next_child(parent, row))

/* The last component of the path. */
const char *setting_key(const struct setting *setting);

/* Whether it is `inputs` or `sides`. */
bool setting_holds_inputs(const struct setting *setting);

bool setting_is_list(const struct setting *setting);

/* `input` matters only for a setting of an input. */
bool setting_applies(const struct setting *setting, const struct job *job, size_t input);

/* Whether a row below "inputs[]" can have an effect under `sides`. */
bool setting_suits_sides(const struct setting *setting);

/* Completes "applies only to ...". NULL for SETTING_ALWAYS. */
const char *setting_use_text(enum setting_use use);
