// Tells whether what a header says of its image has changed. An adapter over DCMTK.
#pragma once

#include "scp/dicom/dataset.h"

// A digest of the attributes that say how the image was taken, what it shows, and how it is measured and displayed.
// What an archive changes on the way plays no part: the transfer syntax, the character set, the digits of a number,
// private and empty attributes, and those of the study. The spool stores it. The caller frees it. NULL without memory.
char *header_stamp_take(const Dataset *dataset);
