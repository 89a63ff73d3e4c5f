// Turns ranked candidates into findings: measured nodules, each once.
#pragma once

#include "analysis/lung/search.h"

// `scan` is the one that was searched, in host memory.
LungFindings *search_report(const Search *search, const Volume *scan, double threshold, Error *error);
