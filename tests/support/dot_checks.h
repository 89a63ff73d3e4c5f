// Holds a back end's dot enhancer against the closed form.
#pragma once

#include "analysis/core/backend.h"

void assert_blobs_follow_the_closed_form(const Backend *backend);
void assert_cylinders_and_planes_give_nothing(const Backend *backend);
