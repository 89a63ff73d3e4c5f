#include "scp/results/identity.h"

#include "scp/base/base.h"
#include "scp/dicom/dataset_edit.h"
#include "scp/dicom/tags.h"

// PS3.5 6.2. Any of them may be empty.
#define DATE_FORM "^$|^[12][0-9]{3}(0[1-9]|1[0-2])(0[1-9]|[12][0-9]|3[01])$"
#define TIME_FORM "^$|^([01][0-9]|2[0-3])([0-5][0-9](([0-5][0-9]|60)(\\.[0-9]{1,6})?)?)?$"
#define DECIMAL_FORM "^$|^(?=.{1,16}$)[+-]?([0-9]+\\.?[0-9]*|\\.[0-9]+)([eE][+-]?[0-9]+)?$"

typedef struct {
    Tag tag;
    bool required;    // Type 2: present, if need be empty.
    const char *form; // NULL: copied whatever it holds.
} Attribute;

static const Attribute ATTRIBUTES[] = {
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

void identity_copy(Dataset *result, const Dataset *source)
{
    for (const Attribute *attribute = ATTRIBUTES; attribute < ATTRIBUTES + COUNT_OF(ATTRIBUTES); attribute++) {
        const bool copied = (!attribute->form || has_form(source, attribute->tag, attribute->form))
                            && dataset_copy(result, source, attribute->tag);
        if (!copied && attribute->required)
            dataset_put_text(result, attribute->tag, "");
    }
    copy_deidentification(result, source);
}
