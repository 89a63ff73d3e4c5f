#include "scp/node/cluster/edition.h"

#include "scp/files/liver_model_file.h"
#include "scp/files/lung_model_file.h"
#include "scp/node/store/db.h"

// Of the messages that subjects.h lists.
enum { PROTOCOL = 2 };

json_t *edition_create(const EngineSettings *settings, Error *error)
{
    AUTO(LungModel) lung = lung_model_load(settings->lung_model, error);
    AUTO_FREE LiverModel *liver = lung ? liver_model_load(NULL, error) : NULL;
    return liver ? json_pack("{si ss s{ss ss}}", "protocol", PROTOCOL, "version", CADNODE_VERSION, "models",
                             "lung-nodules", lung_model_name(lung), "liver", liver->name)
                 : NULL;
}

char *edition_digest(const json_t *edition)
{
    enum { LETTERS = 16 };
    AUTO_FREE char *text = json_dumps(edition, JSON_COMPACT | JSON_SORT_KEYS);
    AUTO_FREE char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    return g_strndup(digest, LETTERS);
}

static char *compare(const char *what, const char *ours, const char *theirs)
{
    return g_strcmp0(ours, theirs) == 0 ? NULL
                                        : g_strdup_printf("it has %s %s, not %s", what, theirs ? theirs : "none", ours);
}

char *edition_difference(const json_t *ours, const json_t *theirs)
{
    if (json_equal(ours, theirs))
        return NULL;
    char *difference = compare("version", row_text(ours, "version"), row_text(theirs, "version"));
    const char *analysis;
    json_t *model;
    json_object_foreach(json_object_get(ours, "models"), analysis, model)
    {
        AUTO_FREE char *what = g_strdup_printf("the %s model", analysis);
        if (!difference)
            difference = compare(what, json_string_value(model), row_text(json_object_get(theirs, "models"), analysis));
    }
    return difference ? difference : g_strdup("it is another build of this version");
}
