#include "service/cli/examples.h"

/* Each folder's job first, then its files in version order. The Makefile rebuilds this when one
 * changes. */
#define EXAMPLES(X)                                                                                \
    X(1, "merge/job.yaml")                                                                         \
    X(2, "merge/orders.market.avsc")                                                               \
    X(3, "merge/orders.market.jsonl")                                                              \
    X(4, "merge/orders.store.avsc")                                                                \
    X(5, "merge/orders.store.jsonl")                                                               \
    X(6, "merge/orders.web.avsc")                                                                  \
    X(7, "merge/orders.web.jsonl")                                                                 \
    X(8, "append/job.yaml")                                                                        \
    X(9, "append/payments.history.avsc")                                                           \
    X(10, "append/payments.history.jsonl")                                                         \
    X(11, "append/payments.live.avsc")                                                             \
    X(12, "append/payments.live.jsonl")                                                            \
    X(13, "enrich/job.yaml")                                                                       \
    X(14, "enrich/rooms.avsc")                                                                     \
    X(15, "enrich/rooms.jsonl")                                                                    \
    X(16, "enrich/sensors.avsc")                                                                   \
    X(17, "enrich/sensors.jsonl")                                                                  \
    X(18, "sides/job.yaml")                                                                        \
    X(19, "sides/customers.avsc")                                                                  \
    X(20, "sides/customers.jsonl")                                                                 \
    X(21, "sides/orders.store.avsc")                                                               \
    X(22, "sides/orders.store.jsonl")                                                              \
    X(23, "sides/orders.web.avsc")                                                                 \
    X(24, "sides/orders.web.jsonl")                                                                \
    X(25, "sides/regions.avsc")                                                                    \
    X(26, "sides/regions.jsonl")                                                                   \
    X(27, "cdc/job.yaml")                                                                          \
    X(28, "cdc/eu.public.customers-key.avsc")                                                      \
    X(29, "cdc/eu.public.customers.avsc")                                                          \
    X(30, "cdc/eu.public.customers.jsonl")                                                         \
    X(31, "cdc/us.public.customers-key.avsc")                                                      \
    X(32, "cdc/us.public.customers.avsc")                                                          \
    X(33, "cdc/us.public.customers.jsonl")                                                         \
    X(34, "changes/job.yaml")                                                                      \
    X(35, "changes/shop.customers.avsc")                                                           \
    X(36, "changes/shop.customers.jsonl")                                                          \
    X(37, "changes/shop.order_lines.avsc")                                                         \
    X(38, "changes/shop.order_lines.jsonl")                                                        \
    X(39, "changes/shop.orders.avsc")                                                              \
    X(40, "changes/shop.orders.jsonl")

#define EMBED(number, name)                                                                        \
    __asm__(".pushsection .rodata\n"                                                               \
            ".globl example_" #number "\n"                                                         \
            "example_" #number ": .incbin \"schemas/" name "\"\n"                                  \
            ".byte 0\n"                                                                            \
            ".popsection\n");                                                                      \
    extern const char example_##number[];
EXAMPLES(EMBED)

#define ROW(number, name) {"schemas/" name, example_##number},
static const struct {
    const char *path;
    const char *text;
} EMBEDDED[] = {EXAMPLES(ROW)};

struct sample_file examples_list(struct samples *samples, const char *mode)
{
    struct sample_file *files =
        aw_arena_allocate(&samples->arena, AW_COUNT_OF(EMBEDDED), sizeof *files);
    samples->folder = aw_arena_printf(&samples->arena, "schemas/%s", mode);
    samples->files = files;
    for (size_t i = 0; i < AW_COUNT_OF(EMBEDDED); i++) {
        if (strncmp(EMBEDDED[i].path, samples->folder, strlen(samples->folder)) == 0) {
            files[samples->file_count++] =
                (struct sample_file){EMBEDDED[i].path, aw_bytes_of_text(EMBEDDED[i].text)};
        }
    }
    return files[0];
}
