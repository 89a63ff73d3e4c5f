// Reads a bundle, from its beginning, as its chunks come.
#pragma once

#include "scp/node/cluster/transfer.h"

typedef struct Arrival Arrival;

// The transfer must outlive it.
Arrival *arrival_create(Transfer *transfer, ChunkFetcher *fetch);
void arrival_destroy(Arrival *arrival);
DEFINE_AUTO(Arrival, arrival_destroy)

// The letter. The caller frees it.
json_t *arrival_open(Arrival *arrival, Error *error);

// Writes the next file to a new one, for the owner alone.
bool arrival_save(Arrival *arrival, const char *path, Error *error);
