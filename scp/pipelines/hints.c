#include "scp/pipelines/hints.h"

// Body Part Examined runs its words together (CHESTABDPELVIS, NECKCHEST), and so does Chinese.
static bool mentions(const char *text, const char *const *words, bool anywhere)
{
    AUTO_FREE char *upper = g_utf8_strup(text, -1);
    for (; *words; words++)
        for (const char *at = strstr(upper, *words); at; at = strstr(at + 1, *words))
            if (anywhere || at == upper || !g_ascii_isalpha(at[-1]) || !g_ascii_isalpha(*at))
                return true;
    return false;
}

static RegionHint hint_of(const Region *region, const char *text, bool anywhere)
{
    if (mentions(text, region->words, anywhere))
        return HINT_REGION;
    return mentions(text, region->other_words, anywhere) ? HINT_ELSEWHERE : HINT_NONE;
}

RegionHint hint_of_series(const Region *region, const Instance *instance)
{
    const RegionHint hint = hint_of(region, instance->series_description, false);
    return hint != HINT_NONE ? hint : hint_of(region, instance->body_part, true);
}

RegionHint hint_of_study(const Region *region, const Instance *instance)
{
    AUTO_FREE char *text = g_strjoin(" ", instance->protocol, instance->study_description, instance->body_part, NULL);
    return hint_of(region, text, false);
}

bool hint_is_projection(const Instance *instance)
{
    static const char *const WORDS[] = {"MIP", "MINIP", NULL};
    return mentions(instance->series_description, WORDS, false);
}

// GE and Fujifilm name their kernels, Philips letters them, and Siemens and Canon number them from soft to sharp.
bool kernel_is_sharp(const char *kernel)
{
    enum { SHARP_NUMBER = 50 };
    static const char *const WORDS[] = {"LUNG", "BONE", "EDGE", "DETAIL", "SHARP", "ULTRA", "Y", "FC3", NULL};
    static const char *const LETTERS[] = {"D", "E", "L", "UD", NULL};
    return mentions(kernel, WORDS, false) || g_strv_contains(LETTERS, kernel)
           || g_ascii_strtoull(kernel + strcspn(kernel, "0123456789"), NULL, 10) >= SHARP_NUMBER;
}
