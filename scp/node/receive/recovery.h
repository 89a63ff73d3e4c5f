// Puts in order what a kill or a power cut has left of the instances that were arriving.
#pragma once

#include "scp/node/store/spool.h"

// As the node starts: removes part files and torn files, and gives rows to whole files that have none.
bool recovery_run(const Spool *spool, Error *error);
