// An order and its files, on their way from a listener to a worker.
#pragma once

#include "scp/node/cluster/arrival.h"
#include "scp/node/worker/worker.h"

Bundle *input_bundle(const Order *order, Error *error);

typedef struct {
    Order order;     // Its manifest names the copies. It has no `folder`.
    bool derives;    // It needs one.
    json_t *letter;  // Which owns the order's members.
    json_t *origins; // By the path of each copy, the path that the listener knows.
} Input;

// Saves the files under numbers in the existing `folder`.
Input *input_receive(Arrival *arrival, const char *folder, Error *error);
void input_destroy(Input *input);
DEFINE_AUTO(Input, input_destroy)

// Replaces the text with one that names the listener's files, and not their copies. The text may be NULL.
void input_name_origins(const Input *input, char **text);
