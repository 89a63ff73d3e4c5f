#include "scp/results/notes.h"

#include "scp/results/liver/words.h"
#include "scp/results/spot.h"

G_GNUC_PRINTF(3, 4) static void add(GArray *notes, NoteKind kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const Note note = {kind, g_strdup_vprintf(format, arguments)};
    va_end(arguments);
    g_array_append_val(notes, note);
}

static char *name_deciding(const Findings *findings, int index)
{
    const Nodule *nodule = &findings->lung->nodules[index];
    const int number = findings->comparison->tracks[index].number;
    if (findings->review || !nodule_is_doubtful(nodule))
        return g_strdup_printf("No. %d decides. ", number);
    return g_strdup_printf("No. %d decides, with a certainty of only %d%%. ", number, certainty_percent(nodule));
}

static void add_guidance(GArray *notes, const Findings *findings)
{
    const Guidance *guidance = &findings->guidance;
    if (guidance->guideline == GUIDELINE_NONE)
        return;
    add(notes, NOTE_CATEGORY, "%s (suggested, by %s)", guidance->headline, guideline_name(guidance->guideline));
    AUTO_FREE char *deciding = guidance->nodule ? name_deciding(findings, guidance->nodule - 1) : g_strdup("");
    add(notes, NOTE_ADVICE, "%s%s", deciding, guidance->reason);
    if (*guidance->next_step)
        add(notes, NOTE_ADVICE, "Next step: %s", guidance->next_step);
}

// The most worrying first.
static void append_tally(GString *text, const Comparison *comparison)
{
    static const Change ORDER[] = {CHANGE_GROWN,  CHANGE_NEW,    CHANGE_UNCERTAIN,
                                   CHANGE_STABLE, CHANGE_SHRUNK, CHANGE_GONE};
    size_t counts[CHANGE_GONE + 1] = {0};
    for (size_t i = 0; i < comparison->track_count; i++)
        counts[comparison->tracks[i].change]++;
    for (size_t i = 0; i < comparison->absent_count; i++)
        counts[comparison->absent[i].change]++;
    const char *before = ": ";
    for (size_t i = 0; i < COUNT_OF(ORDER); i++) {
        if (!counts[ORDER[i]])
            continue;
        g_string_append_printf(text, "%s%zu %s", before, counts[ORDER[i]], CHANGE_NAMES[ORDER[i]]);
        before = ", ";
    }
}

static void add_comparison(GArray *notes, const Comparison *comparison)
{
    if (!comparison->compared) {
        if (comparison->reason)
            add(notes, NOTE_COMPARISON, "No prior was compared, because %s.", comparison->reason);
        return;
    }
    AUTO_FREE char *date = date_for_people(comparison->prior_date);
    AUTO(GString) text = g_string_new(NULL);
    g_string_printf(text, "Compared with the CT of %s, %d day%s earlier", date, comparison->days,
                    comparison->days == 1 ? "" : "s");
    append_tally(text, comparison);
    add(notes, NOTE_COMPARISON, "%s.", text->str);

    if (comparison->thickness_changed)
        add(notes, NOTE_CAVEAT, "The prior has slices of %.3g mm, which makes sizes harder to compare.",
            comparison->prior_thickness_mm);
    if (comparison->kernel_changed)
        add(notes, NOTE_CAVEAT, "The prior has another kernel, which makes sizes harder to compare.");
    AUTO(GString) missed = g_string_new(NULL);
    AUTO(GString) by_tissue = g_string_new(NULL);
    for (const Track *track = comparison->tracks; track < comparison->tracks + comparison->track_count; track++) {
        if (track->missed)
            g_string_append_printf(missed, "%s%d", missed->len ? ", " : "", track->number);
        if (track->by_tissue)
            g_string_append_printf(by_tissue, "%s%d", by_tissue->len ? ", " : "", track->number);
    }
    if (by_tissue->len)
        add(notes, NOTE_CAVEAT,
            "The slices or a vessel alter the outline: the change is that in the amount of tissue, not the ratio of "
            "the two volumes, for no. %s.",
            by_tissue->str);
    if (missed->len)
        add(notes, NOTE_CAVEAT, "Detected in only one scan, and measured at the same place in the other: no. %s.",
            missed->str);
}

static void add_lung(GArray *notes, const char *name, LungFigures figures, bool cut_off)
{
    if (figures.volume_ml > 0)
        add(notes, NOTE_FIGURES, "%s lung%s: %.0f ml, emphysema index %.1f%%.", name,
            cut_off ? ", as far as scanned" : "", figures.volume_ml, 100 * figures.emphysema_share);
}

static void add_lungs(GArray *notes, const LungFindings *lung)
{
    const guint before = notes->len;
    add_lung(notes, "Right", lung->right, lung->cuts);
    add_lung(notes, "Left", lung->left, lung->cuts);
    if (notes->len > before)
        add(notes, NOTE_FIGURES, "That is the share below %d HU. %s", EMPHYSEMA_BELOW_HU, EMPHYSEMA_CAVEAT);
}

static void note_clear(void *note)
{
    g_free(((Note *)note)->text);
}

GArray *notes_create(const Findings *findings)
{
    const bool analysed = findings_outcome(findings) != OUTCOME_NOT_ANALYSED;
    GArray *notes = g_array_new(FALSE, FALSE, sizeof(Note));
    g_array_set_clear_func(notes, note_clear);
    for (guint i = 0; i < findings->limits->len; i++)
        add(notes, NOTE_LIMIT, "%s", (const char *)findings->limits->pdata[i]);
    if (analysed && findings->lung)
        add(notes, NOTE_SCOPE, "%s", SEARCH_SCOPE);
    add_guidance(notes, findings);
    if (findings->review)
        add(notes, NOTE_REVIEW, "%s", findings->review);
    if (analysed && findings->lung)
        add_comparison(notes, findings->comparison);
    for (int i = 0; i < findings->guidance.caveat_count; i++)
        add(notes, NOTE_CAVEAT, "%s", findings->guidance.caveats[i]);
    if (analysed && findings->lung)
        add_lungs(notes, findings->lung);
    if (analysed && findings->liver)
        g_array_append_vals(notes, &(Note){NOTE_FIGURES, liver_attenuation_sentence(findings->liver)}, 1);
    return notes;
}

char *notes_join(const GArray *notes, unsigned kinds, const char *bullet)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < notes->len; i++) {
        const Note *note = &g_array_index(notes, Note, i);
        if (note->kind & kinds)
            g_string_append_printf(text, "%s%s%s", text->len ? "\n" : "", bullet, note->text);
    }
    return g_string_free(text, FALSE);
}

char *date_for_people(const char *date)
{
    if (!g_regex_match_simple("^[0-9]{8}$", date, 0, 0))
        return g_strdup(date);
    return g_strdup_printf("%.4s-%.2s-%.2s", date, date + 4, date + 6);
}
