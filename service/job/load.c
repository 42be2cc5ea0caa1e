/* From a file's text to a job: parse, override, inject, read by the table, validate. */
#include "lib/base/memory.h"
#include "service/job/inject.h"
#include "service/job/job.h"
#include "service/job/oauth.h"
#include "service/job/override.h"
#include "service/job/registry.h"
#include "service/job/section.h"
#include "service/job/validate.h"
#include "service/job/yaml.h"

/* The command line alone may give a whole job. */
static bool lacks_required(const struct node *root)
{
    SETTING_EACH_CHILD (row, setting_find("")) {
        if (row->is_required && node_get(root, row->path) == NULL)
            return true;
    }
    return false;
}

static struct node *build_tree(struct aw_arena *arena, struct aw_bytes text, const char *origin,
                               const struct job_override *overrides, size_t override_count,
                               struct aw_error *err)
{
    if (text.size > NODE_MAX_FILE_BYTES) {
        aw_error_set(err, AW_ERROR_USAGE, "%s is larger than the limit of 1 MiB", origin);
        return NULL;
    }
    struct node *root = node_parse_yaml(arena, text, origin, err);
    /* Any other root is refused when it is read. */
    bool is_map = root != NULL && root->kind == NODE_MAP;
    bool is_empty = is_map && root->count == 0;
    for (size_t i = 0; is_map && i < override_count; i++) {
        if (!node_override(arena, root, overrides[i].assignment, overrides[i].is_json, err))
            return NULL;
    }
    if (is_empty && lacks_required(root)) {
        aw_error_set(err, AW_ERROR_USAGE,
                     "%s is empty\n  a job needs at least `name`, `mode`, `kafka`, `registry`, "
                     "`inputs` and `output`; `avroweld demo` shows one",
                     origin);
        return NULL;
    }
    /* Last, so that an overridden value needs none of its variables. */
    return root != NULL && node_inject(arena, root, err) ? root : NULL;
}

struct job *job_parse(struct aw_bytes text, const char *origin,
                      const struct job_override *overrides, size_t override_count,
                      struct aw_error *err)
{
    struct aw_arena tree = {0};
    struct job *job = aw_allocate(1, sizeof *job);
    const struct job_reader reader = {job, err};
    const struct node *root = build_tree(&tree, text, origin, overrides, override_count, err);
    bool ok = root != NULL && job_read_section(&reader, setting_find(""), root, job) &&
              job_validate_registry(&reader, node_get(root, "registry")) &&
              job_read_oauth(&reader, root) && job_validate(&reader, root);
    aw_arena_free(&tree);
    if (ok)
        return job;
    job_destroy(job);
    return NULL;
}

struct job *job_load(const char *path, const struct job_override *overrides, size_t override_count,
                     struct aw_error *err)
{
    struct aw_buffer text = {0};
    struct job *job = NULL;
    if (node_read_file(path, &text, err))
        job = job_parse(aw_buffer_bytes(&text), path, overrides, override_count, err);
    aw_buffer_free(&text);
    return job;
}
