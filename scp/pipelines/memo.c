#include "scp/pipelines/memo.h"

#include "scp/dicom/header_stamp.h"
#include "scp/dicom/pixel_stamp.h"
#include "scp/results/identity.h"

Chapter memo_open(const Memo *memo, const Dataset *source, json_t *settings, const Findings *findings)
{
    AUTO(GString) facts = g_string_new(findings->series_uid);
    identity_describe(facts, source);
    AUTO_FREE char *key = g_compute_checksum_for_string(G_CHECKSUM_SHA256, facts->str, (gssize)facts->len);
    json_t *chapter = json_object_get(memo->chapters, key);
    if (!chapter) {
        const json_t *earlier = json_object_get(memo->earlier, key);
        const bool goes_on = earlier && (!memo->again || json_equal(json_object_get(earlier, "settings"), settings));
        chapter = goes_on ? json_deep_copy(earlier)
                          : json_pack("{ss ss sO s{}}", "uid", findings->uid, "created", findings->created, "settings",
                                      settings, "done");
        json_object_set_new(memo->chapters, key, chapter);
    }
    if (!json_object_get(chapter, "headers"))
        json_object_set_new(chapter, "headers", json_object());
    AUTO_FREE char *header = header_stamp_take(source);
    json_object_set_new(chapter, "header", json_string(header ? header : ""));
    return (Chapter){.uid = json_string_value(json_object_get(chapter, "uid")),
                     .created = json_string_value(json_object_get(chapter, "created")),
                     .done = json_object_get(chapter, "done"),
                     .headers = json_object_get(chapter, "headers"),
                     .header = json_object_get(chapter, "header")};
}

bool chapter_has(Chapter chapter, const char *sop_instance_uid, const char *pixel_stamp)
{
    const char *known = json_string_value(json_object_get(chapter.done, sop_instance_uid));
    const json_t *header = json_object_get(chapter.headers, sop_instance_uid);
    return known && !pixel_stamps_differ(known, pixel_stamp) && (!header || json_equal(header, chapter.header));
}

void chapter_add(Chapter chapter, const char *sop_instance_uid, const char *pixel_stamp)
{
    json_object_set_new(chapter.done, sop_instance_uid, json_string(pixel_stamp));
    json_object_set(chapter.headers, sop_instance_uid, chapter.header);
}
