/* A job's inputs as files: schemas in .avsc, records in JSON Lines. For `try` and `demo`. */
#pragma once

#include "service/base/record.h"
#include "service/cli/commands.h"
#include "service/cli/pattern_topics.h"

struct sample_file {
    const char *path;
    struct aw_bytes text; /* absent until it is read */
};

struct sample_schema {
    const char *file_name;
    uint32_t id;
    const struct aw_type *type;
};

/* Oldest first. */
struct sample_schemas {
    struct sample_schema *items;
    size_t count;
};

struct sample_record {
    struct record record;
    struct headers headers;
    size_t line;
};

struct sample_topic {
    const char *name;
    struct sample_schemas values;
    struct sample_schemas keys;
    enum job_key_format key_format; /* of the first entry that reads its keys */
    struct sample_file file;        /* its path is NULL if there is none */
    struct sample_record *records;
    size_t record_count;
};

/* The caller fills in the members up to `topics`. */
struct samples {
    const struct job *job;
    struct registry *registry;
    const char *folder;              /* for messages */
    const struct sample_file *files; /* what the folder holds, in version order */
    size_t file_count;
    struct flag_values named_schemas; /* TOPIC=FILE, which go before the folder's */
    struct flag_values named_records;
    /* Each topic once, however many entries read it: in the job's order, and a pattern's by name.
     */
    struct sample_topic *topics;
    size_t topic_count;
    struct pattern_topics matched; /* those of them that a pattern takes */
    struct aw_arena arena;
};

/* Fills in the three members about the folder. */
AW_MUST_USE bool samples_list_folder(struct samples *samples, const char *folder,
                                     struct aw_error *err);

/* Registers the schemas and encodes the records. The caller frees the arena either way. */
AW_MUST_USE bool samples_load(struct samples *samples, struct aw_error *err);

/* NULL for a topic that the job does not read. */
struct sample_topic *samples_find(const struct samples *samples, const char *name);

/* Encodes the records of a topic whose schemas and file are in place. */
AW_MUST_USE bool samples_encode(struct sample_topic *topic, uint32_t input, int64_t time_ms,
                                struct aw_arena *arena, struct aw_error *err);
