#include "service/job/reader.h"

#include <ctype.h>

bool job_expect_kind(const struct job_reader *reader, const struct node *node, enum node_kind kind)
{
    static const char *const names[] = {
        [NODE_TEXT] = "a single value", [NODE_LIST] = "a list", [NODE_MAP] = "a map"};
    if (node->kind == kind)
        return true;
    aw_error_set(reader->err, AW_ERROR_USAGE, "expected %s, but found %s", names[kind],
                 names[node->kind]);
    node_locate(node, reader->err);
    if (kind == NODE_LIST)
        aw_error_advise(reader->err, "write [A, B], or start each item's line with `- `; at "
                                     "launch, use --set-json");
    return false;
}

const char *job_read_text(const struct job_reader *reader, const struct node *node)
{
    if (!job_expect_kind(reader, node, NODE_TEXT))
        return NULL;
    const char *end = node->text;
    while (*end != '\0' && !iscntrl((uint8_t)*end))
        end++;
    if (*end == '\0' && end != node->text)
        return aw_arena_copy_text(&reader->job->arena, node->text);
    aw_error_set(reader->err, AW_ERROR_USAGE, "the value %s",
                 *end == '\0' ? "is empty" : "holds a line break or another control character");
    node_locate(node, reader->err);
    return NULL;
}

bool job_is_avro_name(const char *text, bool may_be_dotted)
{
    for (;; text++) {
        size_t length = strspn(text, LETTERS_AND_DIGITS "_");
        if (length == 0 || isdigit((uint8_t)*text))
            return false;
        text += length;
        if (*text != '.' || !may_be_dotted)
            return *text == '\0';
    }
}
