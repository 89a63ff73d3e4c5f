// What the analyses that make a series share. They render only the page that says what was not made.
#include "scp/results/pictures/capture.h"

static const Writer WRITERS[] = {{RESULT_DERIVED, .overlay = true}, {0}};

static Outcome outcome(const Findings *findings)
{
    return findings->derived ? OUTCOME_FINDINGS : OUTCOME_NOT_ANALYSED;
}

static char *headline(const Findings *findings)
{
    return g_strdup(findings->derived->headline);
}

static void add_to_entry(const Findings *findings, json_t *entry)
{
    json_object_update_new(entry, derived_entry(findings->derived));
}

static void add_to_document(const Findings *findings, json_t *document)
{
    if (findings->derived)
        json_object_set_new(document, "derived", derived_to_json(findings->derived));
}

static bool read_document(json_t *document, Findings *findings, Error *error)
{
    json_t *derived = json_object_get(document, "derived");
    return !derived || (findings->derived = derived_from_json(derived, error));
}

const Topic DERIVED_TOPIC = {
    .title = "A derived series",
    .refusal = "NOT ANALYSED",
    .unanswered = "Some or all images of this series had no derived image when this page was made.\n"
                  "A later derived image supersedes it. Read the originals, which are unchanged.",
    .first_series_number = 9901,
    .writers = WRITERS,
    .outcome = outcome,
    .headline = headline,
    .add_to_entry = add_to_entry,
    .add_to_document = add_to_document,
    .read_document = read_document,
};
