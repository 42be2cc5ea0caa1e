/* What a misspelt word was meant to be. */
#pragma once

/* The nearest to `wrong` in a list that ends with NULL, or NULL if none is near. */
const char *aw_nearest_word(const char *wrong, const char *const *words);
