// The vessel trees of the phantom's lungs.
#pragma once

#include "analysis/phantom/phantom.h"
#include "analysis/phantom/scene.h"

// Fills the scene's right and left lung with a tree from each hilum. Vessels bend round the nodules of `options`.
bool vessels_grow(Scene *scene, const Vec3 hila_mm[2], const PhantomOptions *options, Error *error);
