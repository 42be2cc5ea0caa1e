/* Any text is an expression, or a usage error. */
#include "tests/fuzz/probe.h"
#include "tests/fuzz/probe_expr.h"
#include "tests/unit/lib/expr/example.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct aw_bytes text = {data, size};
    struct aw_cursor source = aw_cursor_over(text);
    if (memmem(data, size, EXAMPLE_SECRET, strlen(EXAMPLE_SECRET)) == NULL)
        probe_expr(text, &source);
    return 0;
}
