/* A client of the Confluent Schema Registry API. Calls block, and belong to one thread at a time,
 * except where noted. */
#pragma once

#include "lib/avro/framing.h"
#include "service/job/job.h"

struct registry;

/* Borrows `settings`. Nothing is sent before the first call. Never NULL. */
AW_MUST_USE struct registry *registry_connect(const struct job_registry *settings);

/* An empty registry in this process, whose level is NONE. Never NULL. */
AW_MUST_USE struct registry *registry_in_memory(void);

/* Frees every schema that it gave out. Accepts NULL. */
void registry_destroy(struct registry *registry);

/* Any thread: until it resumes, every call is REGISTRY_UNAVAILABLE at once, even one under way. */
void registry_interrupt(struct registry *registry);
void registry_resume(struct registry *registry);

struct registry_counts {
    uint64_t requests;
    uint64_t errors; /* requests that were denied or got no usable answer */
};

/* Any thread. */
struct registry_counts registry_counts(const struct registry *registry);

/* Every status but the first sets `err`, to the kind in brackets. */
enum registry_status {
    REGISTRY_OK,
    REGISTRY_ABSENT,       /* no such subject, version or id [SCHEMA] */
    REGISTRY_INCOMPATIBLE, /* the subject's level refuses the schema [SCHEMA] */
    REGISTRY_INVALID,      /* the schema is refused otherwise, or lacks a reference [SCHEMA] */
    REGISTRY_DENIED,       /* credentials, a certificate or the URL are wrong [RUNTIME] */
    REGISTRY_FORBIDDEN,    /* the credentials may not do this: HTTP 403 [RUNTIME] */
    REGISTRY_UNAVAILABLE,  /* no answer or a senseless one, after a few tries [TRANSIENT] */
};

/* A schema, parsed with its references. Cached ones with the same content are one object. */
struct registry_schema {
    const struct aw_type *type; /* NULL if it is not Avro, is invalid or is past the limits */
    const char *problem;        /* why `type` is NULL */
    const char *document;       /* the text and the references, as the API takes them */
    const char *rules;          /* the kinds of rule in its rule set, such as ENCRYPT; or NULL */
};

struct registry_version {
    int version;
    uint32_t id;
    const uint8_t *guid; /* NULL if the registry gives none */
    const struct registry_schema *schema;
};

struct registry_subject {
    const struct registry_version *versions; /* oldest first; at least one */
    size_t count;
};

/* The next two cache their schemas, which live as long as the registry. The list is always fresh,
 * and lives in `arena`. */
AW_MUST_USE enum registry_status registry_read_subject(struct registry *registry,
                                                       const char *subject, struct aw_arena *arena,
                                                       struct registry_subject *result,
                                                       struct aw_error *err);

/* `subject` says in which context an id counts. */
AW_MUST_USE enum registry_status registry_find(struct registry *registry, const char *subject,
                                               const struct aw_schema_ref *ref,
                                               const struct registry_schema **result,
                                               struct aw_error *err);

/* The same with no second try, for a caller that has other work and will ask again. */
AW_MUST_USE enum registry_status registry_find_once(struct registry *registry, const char *subject,
                                                    const struct aw_schema_ref *ref,
                                                    const struct registry_schema **result,
                                                    struct aw_error *err);

/* Replaces a subject's listing by one, in `arena`, whose ids are Apicurio's global ids. An id is 0
 * where the server does not tell. */
AW_MUST_USE enum registry_status
registry_use_global_ids(struct registry *registry, const char *subject, struct aw_arena *arena,
                        struct registry_subject *listing, struct aw_error *err);

/* Never cached: the schema lives in `arena`. */
AW_MUST_USE enum registry_status registry_read_latest(struct registry *registry,
                                                      const char *subject, struct aw_arena *arena,
                                                      struct registry_version *result,
                                                      struct aw_error *err);

/* Whether the subject still has this id at this version: REGISTRY_ABSENT if it was deleted. */
AW_MUST_USE enum registry_status registry_confirm(struct registry *registry, const char *subject,
                                                  int version, uint32_t id, struct aw_error *err);

struct registry_names {
    const char **names;
    size_t count;
};

/* The names of all subjects, in `arena`. */
AW_MUST_USE enum registry_status registry_list_subjects(struct registry *registry,
                                                        struct aw_arena *arena,
                                                        struct registry_names *result,
                                                        struct aw_error *err);

/* TOPIC-key, in the context of the topic's `value_subject`. */
const char *registry_key_subject(struct aw_arena *arena, const char *topic,
                                 const char *value_subject);

/* The version at which the subject holds `schema`, even if it is soft-deleted. */
AW_MUST_USE enum registry_status registry_locate(struct registry *registry, const char *subject,
                                                 const struct registry_schema *schema, int *version,
                                                 struct aw_error *err);

/* Any thread: the highest id that the registry has shown to exist. */
uint32_t registry_highest_id(const struct registry *registry);

/* Asks whether the subject would accept `text`, an Avro schema, at its level, be that
 * transitive. Writes nothing. */
AW_MUST_USE enum registry_status registry_check(struct registry *registry, const char *subject,
                                                const char *text, struct aw_error *err);

/* Adds `text` to the subject, unless it is there already. */
AW_MUST_USE enum registry_status registry_register(struct registry *registry, const char *subject,
                                                   const char *text, uint32_t *id,
                                                   struct aw_error *err);

/* The same for another subject's schema, with its references. */
AW_MUST_USE enum registry_status registry_copy(struct registry *registry, const char *subject,
                                               const struct registry_schema *schema,
                                               struct aw_error *err);
