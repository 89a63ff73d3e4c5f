// Finds what is offered to viewers and matches a query, a study at a time, so that the database is never held for long.
#pragma once

#include "scp/node/query/keys.h"
#include "scp/node/store/spool.h"

typedef struct Search Search;

// Finds entities of the query's level or, for a retrieval, their instances. The arguments must outlive it.
Search *search_begin(const Spool *spool, const Query *query, Error *error);
void search_end(Search *search);
DEFINE_AUTO(Search, search_end)

bool search_is_over(const Search *search);

// The matches in the next study, the last to arrive first; often none. The caller owns the array. Each has `texts` and
// `bytes` as from catalogue_describe, and an instance also its `file` and, in `texts`, its TransferSyntaxUID.
json_t *search_next(Search *search, Error *error);
