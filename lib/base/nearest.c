#include "lib/base/nearest.h"

#include <ctype.h>
#include <stdint.h>
#include <string.h>
#include <sys/param.h>

enum {
    LONGEST_COMPARED = 64
};

/* Edits from one word to the other, ignoring case; swapping two neighbours is one edit. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t a_length = strnlen(a, LONGEST_COMPARED);
    size_t b_length = strnlen(b, LONGEST_COMPARED);
    size_t edits[LONGEST_COMPARED + 1][LONGEST_COMPARED + 1];
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            if (i == 0 || j == 0) {
                edits[i][j] = i + j;
                continue;
            }
            size_t changed = tolower((uint8_t)a[i - 1]) != tolower((uint8_t)b[j - 1]);
            size_t added = MIN(edits[i - 1][j], edits[i][j - 1]) + 1;
            edits[i][j] = MIN(added, edits[i - 1][j - 1] + changed);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                edits[i][j] = MIN(edits[i][j], edits[i - 2][j - 2] + 1);
        }
    }
    return edits[a_length][b_length];
}

const char *aw_nearest_word(const char *wrong, const char *const *words)
{
    const char *nearest = NULL;
    size_t least = strnlen(wrong, LONGEST_COMPARED) / 3 + 2;
    for (; *words != NULL; words++) {
        size_t distance = edit_distance(wrong, *words);
        if (distance < least) {
            least = distance;
            nearest = *words;
        }
    }
    return nearest;
}
