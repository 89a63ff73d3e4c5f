// The structured report: TID 1500 in a Comprehensive SR.
#pragma once

#include "scp/results/subject.h"

bool report_write(const Subject *subject, const char *folder, GPtrArray *files, Error *error);
