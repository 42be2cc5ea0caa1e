/* A checked job, with every default filled in. Immutable once loaded; any thread may read it. */
#pragma once

#include "lib/avro/framing.h"
#include "lib/expr/expr.h"
#include "lib/reconcile/reconcile.h"
#include "service/base/log.h"
#include "service/base/oauth.h"

enum job_mode {
    JOB_MERGE,
    JOB_APPEND,
    JOB_ENRICH,
};

enum job_guarantee {
    JOB_EXACTLY_ONCE,
    JOB_AT_LEAST_ONCE,
};

enum job_keys {
    JOB_KEYS_BYTES,
    JOB_KEYS_AVRO,
};

enum job_key_format {
    JOB_KEY_BYTES,
    JOB_KEY_STRING,
    JOB_KEY_INT,
    JOB_KEY_LONG,
    JOB_KEY_AVRO,
};

enum job_layout {
    JOB_LAYOUT_IDENTICAL,
    JOB_LAYOUT_MERGE,
};

enum job_order {
    JOB_ORDER_ARRIVAL,
    JOB_ORDER_TIME,
};

enum job_role {
    JOB_INPUT,
    JOB_SIDE_AMONG_INPUTS, /* of `mode: enrich`; its match reads the stream's own fields */
    JOB_SIDE,              /* under `sides`; its match reads the row so far */
};

enum job_as_of {
    JOB_AS_OF_EVENT_TIME,
    JOB_AS_OF_NOW,
};

enum job_on_miss {
    JOB_MISS_DROP,
    JOB_MISS_KEEP,
    JOB_MISS_DEAD_LETTER,
};

enum job_on_filtered {
    JOB_FILTERED_DROP,
    JOB_FILTERED_TOMBSTONE,
};

enum job_emit {
    JOB_EMIT_STREAM,
    JOB_EMIT_CHANGES,
};

enum job_unwrap {
    JOB_UNWRAP_NONE,
    JOB_UNWRAP_DEBEZIUM,
};

enum job_on_delete {
    JOB_DELETE_TOMBSTONE,
    JOB_DELETE_ROW,
    JOB_DELETE_DROP,
};

enum job_replica_identity {
    JOB_IDENTITY_DEFAULT,
    JOB_IDENTITY_FULL,
};

struct job_pair {
    const char *name;
    const char *value;
};

struct job_pairs {
    struct job_pair *items;
    size_t count;
};

/* A map of names to expressions, in the file's order. */
struct job_expressions {
    struct job_expression {
        const char *name;
        const struct aw_expr *expr;
    } * items;
    size_t count;
};

/* The `where` and `compute` of an input, a side or the output. */
struct job_step {
    const struct aw_expr *where; /* or NULL */
    struct job_expressions compute;
};

static inline bool job_step_is_used(const struct job_step *step)
{
    return step->where != NULL || step->compute.count > 0;
}

/* `output.key`. With no parts, records keep their keys. */
struct job_key {
    struct job_expressions parts; /* the one of a text has no name */
    bool is_record;
};

struct job_offset {
    int32_t partition;
    int64_t offset;
};

enum job_position_kind {
    JOB_AT_EARLIEST,
    JOB_AT_END, /* `start: latest`, `until: end` */
    JOB_AT_TIME,
    JOB_AT_OFFSETS,
};

struct job_position {
    enum job_position_kind kind;
    int64_t time_ms;
    struct job_offset *offsets;
    size_t offset_count;
};

enum job_match_kind {
    JOB_MATCH_NONE, /* a signal */
    JOB_MATCH_KEY,
    JOB_MATCH_FIELDS,
};

/* Field matches compare stream_paths[i] with side_paths[i]; several make a composite key. */
struct job_match {
    enum job_match_kind kind;
    const char **stream_paths;
    const char **side_paths;
    /* The same, parsed; NULL for each that is a plain path. */
    const struct aw_expr **stream_exprs;
    const struct aw_expr **side_exprs;
    size_t path_count;
};

/* One entry of `inputs` or of `sides`. Several sides, and one input, may have the same topic. */
struct job_input {
    const char *setting; /* "inputs.0" or "sides.1", for messages */
    enum job_role role;
    bool is_head;      /* an input of an append, other than the last */
    const char *topic; /* NULL with a pattern */
    const char *pattern;
    const struct pattern *compiled_pattern;
    const char **subjects; /* with a pattern, only those that were given */
    size_t subject_count;
    enum job_key_format key_format;
    bool is_rekeyed;       /* by `output.key` */
    bool names_key_format; /* and so did not take it from `keys` */
    enum aw_framing framing;
    enum job_unwrap unwrap;
    enum job_on_delete on_delete; /* this and the next two: with `unwrap` */
    enum job_replica_identity replica_identity;
    const char *placeholder;
    struct aw_rename *aliases;
    size_t alias_count;
    struct job_step step;
    struct aw_selection selection;
    struct job_position start;
    struct job_position until; /* heads */
    struct job_match match;    /* this and the rest: sides */
    enum job_as_of as_of;
    enum job_on_miss on_miss;
    int64_t wait_ms;
    const char *into;
    bool collects;
    bool is_partitioned;
    struct job_expressions order_by; /* with no names */
};

struct job_registry {
    const char *url; /* with no credentials and no final slash */
    const char *username;
    const char *password;
    const char *token;
    struct oauth_grant oauth;
    struct oauth *tokens; /* of that grant; NULL without one */
    struct job_pairs headers;
    struct {
        const char *ca_file;
        const char *certificate_file;
        const char *key_file;
        const char *key_password;
    } tls;
    int64_t timeout_ms;
};

/* Kafka's SASL mechanism. */
struct job_oauthbearer {
    struct oauth *tokens;    /* may be the registry's; NULL unless the service must fetch them */
    const char **extensions; /* names and values, in turn */
    size_t extension_size;
};

/* Text that was not given and has no default is NULL. */
struct job {
    struct aw_arena arena;
    const char *name;
    const char *replica; /* ends the transactional id; NULL unless given */
    enum job_mode mode;
    enum job_guarantee guarantee;
    int64_t commit_interval_ms;
    enum job_keys keys;
    struct job_pairs kafka; /* as spelled, less those that only repeat what the service sets, and
 with the assignor that the job needs, if any */
    struct job_oauthbearer oauthbearer;
    struct job_registry registry;
    struct job_pairs vars;    /* secrets */
    struct job_input *inputs; /* the entries of `inputs`, then those of `sides` */
    size_t input_count;       /* of both */
    size_t side_count;        /* of the entries of `sides` alone */
    enum aw_conflict_policy on_conflict;
    struct {
        const char *topic;
        const char *subject;
        const char *record_name;
        const char *source_field;
        const char **drops;
        size_t drop_count;
        struct job_step step;
        enum job_on_filtered on_filtered;
        struct job_key key;
    } output;
    struct {
        const char *topic;
        int64_t max_consecutive;
    } dead_letter;
    struct {
        enum job_order order;
    } merge;
    struct {
        enum job_layout layout;
    } append;
    struct {
        size_t stream; /* an index into `inputs` */
        enum job_emit emit;
        int64_t history_ms;
        int64_t max_state_bytes;
    } enrich;
    struct {
        const char *dir;
    } state;
    struct {
        const char *host;
        uint16_t port;
    } http;
    struct {
        enum log_level level;
        enum log_format format;
    } log;
};

/* One `--set` or `--set-json`. */
struct job_override {
    const char *assignment; /* PATH=VALUE */
    bool is_json;
};

/* Both fail with AW_ERROR_USAGE, and have the log hide the job's secrets. `origin` names the text
 * in messages. Release the result with job_destroy. */
AW_MUST_USE struct job *job_load(const char *path, const struct job_override *overrides,
                                 size_t override_count, struct aw_error *err);
AW_MUST_USE struct job *job_parse(struct aw_bytes text, const char *origin,
                                  const struct job_override *overrides, size_t override_count,
                                  struct aw_error *err);
void job_destroy(struct job *job);

/* In the order of their enums, and ended by NULL. */
extern const char *const job_mode_names[];
extern const char *const job_guarantee_names[];

const char *job_mode_name(enum job_mode mode);
const char *job_guarantee_name(enum job_guarantee guarantee);

/* The settings in effect, shaped like a job file, with secrets masked. The caller owns it. */
AW_MUST_USE json_t *job_describe(const struct job *job);

static inline bool job_is_head(const struct job *job, size_t input)
{
    return job->inputs[input].is_head;
}

static inline bool job_is_side(const struct job *job, size_t input)
{
    return job->inputs[input].role != JOB_INPUT;
}

/* Whether anything is joined, under `sides` or among the inputs. */
static inline bool job_has_sides(const struct job *job)
{
    return job->mode == JOB_ENRICH || job->side_count > 0;
}

static inline bool job_has_partitioned_side(const struct job *job)
{
    bool any = false;
    for (size_t i = 0; i < job->input_count; i++)
        any |= job->inputs[i].is_partitioned;
    return any;
}

/* Whether any setting holds one that is more than a `match`'s plain path. */
bool job_has_expressions(const struct job *job);

static inline bool job_reads_output(const struct job *job)
{
    return job->enrich.emit == JOB_EMIT_CHANGES;
}

/* By Kafka's rules. */
bool job_is_topic_name(const char *text);

/* The first input whose pattern takes this topic, or NULL. No pattern takes the output, the dead
 * letters, one of Kafka's internal topics, or a topic that an input names. It may take a side's. */
const struct job_input *job_pattern_for(const struct job *job, const char *topic);

static inline bool job_builds_keys(const struct job *job)
{
    return job->output.key.parts.count > 0;
}

/* Whether the inputs' Avro keys are written again, in one schema. */
bool job_reconciles_keys(const struct job *job);

/* Whether some side has `match: key`. */
bool job_matches_by_key(const struct job *job);

/* Whether the job cannot work without the subject TOPIC-key of this input. */
bool job_needs_key_subject(const struct job *job, size_t input);
