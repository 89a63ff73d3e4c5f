// Gives a result the patient and the study of its source.
#pragma once

#include "scp/dicom/dataset.h"

// The valid form of a time zone's offset, as a regular expression.
#define ZONE_FORM "^[+-](0[0-9]|1[0-4])[0-5][0-9]$"

// Copies the character set and the attributes of the patient and the study byte for byte. A date, time, measure or code
// that is malformed is left out, as it would make the result invalid and no PACS files by it.
void identity_copy(Dataset *result, const Dataset *source);
