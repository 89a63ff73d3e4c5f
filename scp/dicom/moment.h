#pragma once

#include "scp/base/base.h"
#include "scp/dicom/dataset_edit.h"

// Puts a pair of date and time attributes, to the second.
void moment_put(Dataset *dataset, Tag date_tag, Tag time_tag, GDateTime *moment);
