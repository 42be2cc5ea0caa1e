#include "lib/expr/regex.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <stdlib.h>

#include "lib/expr/characters.h"

enum {
    MOST_HEAP_KIB = 32 * 1024,
    BYTES_PER_STEP = 8,
    MESSAGE_SIZE = 256,
};

struct aw_matcher {
    pcre2_match_data *data;
    pcre2_match_context *context;
    size_t groups_set;
    int64_t steps_left;
    size_t position;
};

struct usage {
    size_t flags;
    bool takes_global;
    const pcre2_code *code; /* NULL if it is compiled for each record */
    bool is_global;
};

/* PCRE2's own limit starts afresh at each place in the text, and does not see a scan such as \w+,
 * so it would allow time that grows with the square. This is called before each item. */
static int count_step(pcre2_callout_block *block, void *data)
{
    struct aw_matcher *matcher = data;
    int64_t moved = (int64_t)block->current_position - (int64_t)matcher->position;
    matcher->position = block->current_position;
    matcher->steps_left -= 1 + llabs(moved) / BYTES_PER_STEP;
    return matcher->steps_left >= 0 ? 0 : PCRE2_ERROR_MATCHLIMIT;
}

static void release_matcher(void *resource)
{
    struct aw_matcher *matcher = resource;
    pcre2_match_data_free(matcher->data);
    pcre2_match_context_free(matcher->context);
}

static struct aw_matcher *create_matcher(struct aw_arena *arena)
{
    struct aw_matcher *matcher = aw_arena_allocate(arena, 1, sizeof *matcher);
    aw_arena_defer(arena, release_matcher, matcher);
    matcher->data = pcre2_match_data_create(AW_REGEX_MAX_GROUP + 1, NULL);
    matcher->context = pcre2_match_context_create(NULL);
    if (matcher->data == NULL || matcher->context == NULL)
        abort();
    pcre2_set_heap_limit(matcher->context, MOST_HEAP_KIB);
    pcre2_set_callout(matcher->context, count_step, matcher);
    return matcher;
}

static bool read_flags(struct aw_bytes flags, struct usage *usage, uint32_t *options)
{
    for (size_t i = 0; i < flags.size; i++) {
        uint8_t flag = flags.data[i];
        if (flag == 'g' && usage->takes_global)
            usage->is_global = true;
        else if (flag == 'i' || flag == 'c')
            *options = (*options & ~PCRE2_CASELESS) | (flag == 'i' ? PCRE2_CASELESS : 0);
        else if (flag == 'n' || flag == 'm' || flag == 's')
            *options = (*options & ~(PCRE2_MULTILINE | PCRE2_DOTALL)) |
                       (flag == 's' ? PCRE2_DOTALL : PCRE2_MULTILINE);
        else if (flag == 'x')
            *options |= PCRE2_EXTENDED;
        else
            return false;
    }
    return true;
}

/* The message shows nothing of the pattern, which may be a secret. */
static bool compile(struct aw_bytes pattern, struct aw_bytes flags, pcre2_general_context *memory,
                    struct usage *usage, struct aw_error *err)
{
    uint32_t options = PCRE2_UTF | PCRE2_UCP | PCRE2_NEVER_BACKSLASH_C | PCRE2_AUTO_CALLOUT;
    if (!read_flags(flags, usage, &options))
        return AW_FAIL(err, AW_ERROR_EXPRESSION, "the flags must be among %si, c, m, n, s and x",
                       usage->takes_global ? "g, " : "");
    int code = PCRE2_ERROR_NOMEMORY;
    size_t offset = 0;
    pcre2_compile_context *context = memory != NULL ? pcre2_compile_context_create(memory) : NULL;
    if (context != NULL)
        usage->code = pcre2_compile(pattern.data, pattern.size, options, &code, &offset, context);
    if (usage->code != NULL)
        return true;
    PCRE2_UCHAR message[MESSAGE_SIZE];
    (void)pcre2_get_error_message(code, message, sizeof message);
    return AW_FAIL(err, AW_ERROR_EXPRESSION, "bad regular expression: %s, at its offset %zu",
                   (const char *)message, offset);
}

static void *take_from_arena(size_t size, void *arena)
{
    return aw_arena_allocate(arena, size, 1);
}

static void *take_from_workspace(size_t size, void *work)
{
    return aw_workspace_take(work, size);
}

static void leave(void *memory, void *owner)
{
    (void)memory;
    (void)owner;
}

static bool is_known(const struct aw_term *term)
{
    return aw_term_is_literal(term) && !term->literal.null;
}

const struct aw_term *aw_regex_prepare(struct aw_checker *checker, struct aw_term *term,
                                       size_t flags, bool takes_global)
{
    if (term == NULL)
        return NULL;
    struct usage *usage = aw_arena_allocate(checker->arena, 1, sizeof *usage);
    *usage = (struct usage){.flags = flags, .takes_global = takes_global};
    term->detail = usage;
    bool has_flags = flags < term->count;
    const struct aw_term *pattern = term->operands[1] = aw_term_fold(checker, term->operands[1]);
    if (has_flags)
        term->operands[flags] = aw_term_fold(checker, term->operands[flags]);
    if (!is_known(pattern) || (has_flags && !is_known(term->operands[flags])))
        return term;
    struct aw_error cause;
    if (compile(pattern->literal.bytes,
                has_flags ? term->operands[flags]->literal.bytes : (struct aw_bytes){0},
                pcre2_general_context_create(take_from_arena, leave, checker->arena), usage,
                &cause))
        return term;
    return AW_REFUSE(checker, pattern->start, "%s", cause.message);
}

bool aw_search_begin(struct aw_search *search, const struct aw_term *term,
                     struct aw_expr_workspace *work, const struct aw_datum *values)
{
    struct usage usage = *(const struct usage *)term->detail;
    if (usage.code == NULL &&
        !compile(values[1].bytes,
                 usage.flags < term->count ? values[usage.flags].bytes : (struct aw_bytes){0},
                 pcre2_general_context_create(take_from_workspace, leave, work), &usage, work->err))
        return aw_term_blame(term, work);
    if (work->matcher == NULL)
        work->matcher = create_matcher(&work->lasting);
    work->matcher->steps_left = aw_steps_allowed(values[0].bytes);
    work->matcher->position = 0;
    *search = (struct aw_search){
        .term = term,
        .work = work,
        .code = usage.code,
        .text = values[0].bytes,
        .is_global = usage.is_global,
    };
    return aw_term_check_text(term, work, search->text);
}

bool aw_search_next(struct aw_search *search)
{
    struct aw_matcher *matcher = search->work->matcher;
    struct aw_bytes text = search->text;
    int result = PCRE2_ERROR_NOMATCH;
    if (search->from <= text.size)
        result = pcre2_match(search->code, text.data, text.size, search->from, PCRE2_NO_UTF_CHECK,
                             matcher->data, matcher->context);
    search->found = result >= 0;
    if (result == PCRE2_ERROR_NOMATCH)
        return true;
    if (result < 0)
        return AW_TERM_FAIL(search->term, search->work,
                            "the regular expression is past its limit of steps or of memory");
    matcher->groups_set = result > 0 ? (size_t)result : AW_REGEX_MAX_GROUP + 1;
    const size_t *ends = pcre2_get_ovector_pointer(matcher->data);
    /* As in PostgreSQL, the search goes on a character after an empty match. */
    if (ends[0] < ends[1])
        search->from = ends[1];
    else
        search->from = ends[1] < text.size ? aw_skip_characters(text, ends[1], 1) : text.size + 1;
    return true;
}

struct aw_bytes aw_search_group(const struct aw_search *search, size_t group)
{
    const struct aw_matcher *matcher = search->work->matcher;
    const size_t *ends = pcre2_get_ovector_pointer(matcher->data);
    if (group >= matcher->groups_set || ends[2 * group] == PCRE2_UNSET)
        return (struct aw_bytes){0};
    return aw_slice(search->text, ends[2 * group], ends[2 * group + 1]);
}

size_t aw_search_group_count(const struct aw_search *search)
{
    uint32_t count = 0;
    (void)pcre2_pattern_info(search->code, PCRE2_INFO_CAPTURECOUNT, &count);
    return count;
}
