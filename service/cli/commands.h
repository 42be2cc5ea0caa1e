/* The commands, and the command line that they are given. Each returns the exit status. */
#pragma once

#include "service/job/job.h"

/* The values of a flag that may be repeated, in the order given. */
struct flag_values {
    const char **items;
    size_t count;
};

/* A flag is a member here and a row of the table in syntax.c: a bool for a switch, a string (NULL
 * when absent) for a flag with a value, or `struct flag_values`. Strings borrow argv. */
struct command_line {
    const char *operand; /* JOB; for `demo` the MODE, or NULL */
    /* Every --set and --set-json, and --log-format as the setting that it stands for. */
    struct job_override *overrides;
    size_t override_count;
    bool until_end;    /* run */
    bool schema;       /* plan, try */
    bool json;         /* plan */
    bool dead_letters; /* tail and try, as the next */
    bool envelope;
    bool follow;         /* tail */
    const char *samples; /* try, as the next two */
    struct flag_values avsc;
    struct flag_values records;
    const char *to; /* reset, as the next two */
    const char *input;
    bool execute;
    bool force; /* replay */
};

/* `job` is the operand, loaded with the overrides; the log is already set up from it. SIGPIPE is
 * ignored. */
int command_run(const struct job *job, const struct command_line *line);
int command_plan(const struct job *job, const struct command_line *line);
int command_try(const struct job *job, const struct command_line *line);
int command_tail(const struct job *job, const struct command_line *line);
int command_reset(const struct job *job, const struct command_line *line);
int command_replay(const struct job *job, const struct command_line *line);

/* Takes no job file, so `job` is NULL. */
int command_demo(const struct job *job, const struct command_line *line);
