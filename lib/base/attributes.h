/* Compiler attributes, named for what they mean. */
#pragma once

#define AW_MUST_USE __attribute__((warn_unused_result))
#define AW_PRINTF(format_index, first_argument)                                                    \
    __attribute__((format(printf, format_index, first_argument)))
#define AW_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define AW_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define AW_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define AW_ALWAYS_INLINE inline __attribute__((always_inline))
#define AW_NEVER_INLINE __attribute__((noinline))
/* Inlines all that a hot loop calls, at any depth, but for what is AW_NEVER_INLINE or AW_RARE. */
#define AW_FLATTEN __attribute__((flatten))
#define AW_RARE __attribute__((cold, noinline))
