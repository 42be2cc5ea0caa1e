/* Schemas as the API gives them: fetched, cached, and parsed with their references. Private to
 * this folder. */
#pragma once

#include "service/registry/call.h"

struct document_reference {
    const char *name;
    const char *subject; /* with its context */
    int version;
};

struct document {
    struct aw_bytes text;
    struct document_reference *references;
    size_t reference_count;
    bool native_references;        /* their subjects are paths in Apicurio's own API */
    struct registry_schema schema; /* neither `type` nor `problem` until it is parsed */
};

/* A document at one version of a subject. */
struct edition {
    struct registry_version version;
    struct document *document;
};

/* What a 200 must hold. */
bool document_makes_sense(const json_t *body);
bool edition_makes_sense(const json_t *body);

/* Both copy from an answer about `subject` into `arena`. In the registry's own arena, documents
 * with the same content are one. */
struct document *document_read(struct registry *registry, struct aw_arena *arena,
                               const char *subject, const json_t *body);
struct edition *edition_read(struct registry *registry, struct aw_arena *arena, const char *subject,
                             const json_t *body);

/* The call that fetches a version, and the cache of versions. NULL if it is not there. */
struct call edition_call(struct aw_arena *arena, const char *subject, int version);
struct edition *edition_cached(const struct registry *registry, const char *subject, int version);
struct edition *edition_cache(struct registry *registry, const char *subject, int version,
                              const json_t *body);

/* From the cache, or into it. Finds soft-deleted versions too. */
AW_MUST_USE enum registry_status edition_fetch(struct registry *registry, const char *subject,
                                               int version, const struct edition **result,
                                               struct aw_error *err);

/* From the cache, or into it from a path of Apicurio's own API. */
AW_MUST_USE enum registry_status document_fetch_native(struct registry *registry, const char *path,
                                                       bool once, struct document **result,
                                                       struct aw_error *err);

/* Fills in `schema`, unless that is done. `arena` is the document's. */
AW_MUST_USE enum registry_status document_parse(struct registry *registry, struct aw_arena *arena,
                                                struct document *document, struct aw_error *err);

/* The length of the ":.context:" that `subject` starts with, or 0. */
int subject_context_length(const char *subject);
