// A small phantom and its search, for tests. A failure fails the test.
#pragma once

#include "analysis/lung/search.h"
#include "analysis/phantom/phantom.h"

PhantomOptions test_chest_options(void);
Volume *test_chest(void);

// Scores the candidates with seeded, random weights.
Search *test_search(const Backend *backend, const Volume *scan);

// The share of the candidates of `one` that `other` has too, at the same place and with the same scores.
double test_shared_candidates(const Search *one, const Search *other);
