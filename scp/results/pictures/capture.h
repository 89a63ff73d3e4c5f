// Series of pictures, as secondary captures.
#pragma once

#include "scp/results/subject.h"

// The summary, then a page for each nodule and opacity.
bool pictures_write(const Subject *subject, const char *folder, GPtrArray *files, Error *error);

// Every slice from the head down, with overlays. A series that was not analysed gets the page that says so.
bool stack_write(const Subject *subject, const char *folder, GPtrArray *files, Error *error);
