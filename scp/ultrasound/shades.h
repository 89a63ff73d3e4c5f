// Between the stored pixels of a frame and the brightness of its tissue. A scanner shows tissue in shades of grey or of
// one tint, such as sepia. Any other colour is Doppler or a drawing.
#pragma once

#include "scp/ultrasound/image.h"

typedef struct Shades Shades;

// `lossy`: compression may have bent the colours. The shades start as grey.
Shades *shades_create(const Dataset *dataset, const UltrasoundImage *image, bool lossy, Error *error);
void shades_destroy(Shades *shades);
DEFINE_AUTO(Shades, shades_destroy)

// Adopts the tint that some frames show in their regions, if they have one. Once, before the two below.
void shades_learn(Shades *shades, const uint8_t *frames, int count, const uint8_t *regions);

// `coloured` gets 1 for each pixel that is none of the shades. A grey image leaves it alone.
void shades_split(const Shades *shades, const uint8_t *frame, uint8_t *brightness, uint8_t *coloured);

// Gives each pixel of a colour image its new brightness. One whose brightness is the same keeps its stored value.
void shades_merge(const Shades *shades, const uint8_t *brightness, uint8_t *frame);
