#include "scp/results/identity.h"

#include "scp/base/base.h"
#include "scp/dicom/dataset_edit.h"
#include "scp/dicom/tags.h"

DEFINE_AUTO(GTimeZone, g_time_zone_unref)

static const CopiedAttribute ATTRIBUTES[] = {
    {.tag = TAG_SPECIFIC_CHARACTER_SET, .form = "."},
    {.tag = TAG_TIMEZONE_OFFSET_FROM_UTC, .form = ZONE_FORM},

    // Patient (PS3.3 C.7.1.1).
    {.tag = TAG_PATIENT_NAME, .required = true},
    {.tag = TAG_PATIENT_ID, .required = true},
    {.tag = TAG_ISSUER_OF_PATIENT_ID},
    {.tag = TAG_ISSUER_OF_PATIENT_ID_QUALIFIERS_SEQUENCE},
    {.tag = TAG_TYPE_OF_PATIENT_ID},
    {.tag = TAG_PATIENT_BIRTH_DATE, .required = true, .form = DATE_FORM},
    {.tag = TAG_PATIENT_BIRTH_TIME, .form = TIME_FORM},
    {.tag = TAG_PATIENT_SEX, .required = true, .form = "^[MFO]$"},
    {.tag = TAG_OTHER_PATIENT_IDS_SEQUENCE},
    {.tag = TAG_OTHER_PATIENT_NAMES},
    {.tag = TAG_ETHNIC_GROUP},
    {.tag = TAG_PATIENT_COMMENTS},
    {.tag = TAG_QUALITY_CONTROL_SUBJECT, .form = "^(YES|NO)$"},

    // General Study (C.7.2.1).
    {.tag = TAG_STUDY_INSTANCE_UID},
    {.tag = TAG_STUDY_DATE, .required = true, .form = DATE_FORM},
    {.tag = TAG_STUDY_TIME, .required = true, .form = TIME_FORM},
    {.tag = TAG_REFERRING_PHYSICIAN_NAME, .required = true},
    {.tag = TAG_STUDY_ID, .required = true},
    {.tag = TAG_ACCESSION_NUMBER, .required = true},
    {.tag = TAG_ISSUER_OF_ACCESSION_NUMBER_SEQUENCE},
    {.tag = TAG_STUDY_DESCRIPTION},
    {.tag = TAG_PHYSICIANS_OF_RECORD},
    {.tag = TAG_NAME_OF_PHYSICIANS_READING_STUDY},

    // Patient Study (C.7.2.2).
    {.tag = TAG_PATIENT_AGE, .form = "^$|^[0-9]{3}[DWMY]$"},
    {.tag = TAG_PATIENT_SIZE, .form = DECIMAL_FORM},
    {.tag = TAG_PATIENT_WEIGHT, .form = DECIMAL_FORM},
    {.tag = TAG_ADMITTING_DIAGNOSES_DESCRIPTION},
    {.tag = TAG_ADDITIONAL_PATIENT_HISTORY},
    {.tag = TAG_ADMISSION_ID},
    {.tag = TAG_LAST_MENSTRUAL_DATE, .form = DATE_FORM},
};

static bool has_form(const Dataset *source, Tag tag, const char *form)
{
    AUTO_FREE char *text = dataset_text(source, tag);
    return g_regex_match_simple(form, text, G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0);
}

// That the identity was removed may be said only together with how.
static void copy_deidentification(Dataset *result, const Dataset *source)
{
    const bool named =
        has_form(source, TAG_DEIDENTIFICATION_METHOD, ".") && dataset_copy(result, source, TAG_DEIDENTIFICATION_METHOD);
    const bool coded = dataset_item(source, TAG_DEIDENTIFICATION_METHOD_CODE_SEQUENCE, 0)
                       && dataset_copy(result, source, TAG_DEIDENTIFICATION_METHOD_CODE_SEQUENCE);
    if (has_form(source, TAG_PATIENT_IDENTITY_REMOVED, named || coded ? "^(YES|NO)$" : "^NO$"))
        dataset_copy(result, source, TAG_PATIENT_IDENTITY_REMOVED);
}

void attributes_copy(Dataset *result, const Dataset *source, const CopiedAttribute *attributes, size_t count)
{
    for (const CopiedAttribute *attribute = attributes; attribute < attributes + count; attribute++) {
        const bool copied = (!attribute->form || has_form(source, attribute->tag, attribute->form))
                            && dataset_copy(result, source, attribute->tag);
        if (!copied && attribute->required)
            dataset_put_text(result, attribute->tag, "");
    }
}

void identity_copy(Dataset *result, const Dataset *source)
{
    attributes_copy(result, source, ATTRIBUTES, COUNT_OF(ATTRIBUTES));
    copy_deidentification(result, source);
}

// The offset that a result copies from its source governs all of its times (PS3.3 C.12.1.1.8).
GDateTime *identity_moment(const char *iso8601, const Dataset *source, Error *error)
{
    AUTO(GDateTime) created = g_date_time_new_from_iso8601(iso8601, NULL);
    if (!created) {
        error_set(error, ERROR_INPUT, "the findings' time \"%s\" is not ISO 8601", iso8601);
        return NULL;
    }
    AUTO_FREE char *offset = dataset_text(source, TAG_TIMEZONE_OFFSET_FROM_UTC);
    AUTO(GTimeZone) zone = g_regex_match_simple(ZONE_FORM, offset, 0, 0) ? g_time_zone_new_identifier(offset) : NULL;
    return zone ? g_date_time_to_timezone(created, zone) : STEAL(created);
}

void identity_describe(GString *facts, const Dataset *source)
{
    static const Tag TAGS[] = {TAG_PATIENT_NAME,       TAG_PATIENT_ID,  TAG_ISSUER_OF_PATIENT_ID,
                               TAG_PATIENT_BIRTH_DATE, TAG_PATIENT_SEX, TAG_ACCESSION_NUMBER,
                               TAG_STUDY_DATE};
    for (size_t i = 0; i < COUNT_OF(TAGS); i++) {
        AUTO_FREE char *text = dataset_display_text(source, TAGS[i]);
        // A name's empty last components mean nothing (PS3.5 6.2.1).
        size_t length = strlen(text);
        while (length > 0 && strchr("^=", text[length - 1]))
            length--;
        g_string_append_printf(facts, "%.*s\n", (int)length, text);
    }
}
