// Writes the frames of a result a batch at a time, each while the next is being made.
#pragma once

#include "scp/ultrasound/image.h"

typedef struct CineWriter CineWriter;

// Saves `header`, which has all but the pixels. The path must outlive the writer. A batch has up to `batch` frames.
CineWriter *cine_writer_open(Dataset *header, const char *path, const UltrasoundImage *image, int batch, Error *error);

// Deletes the file unless it was finished.
void cine_writer_close(CineWriter *writer);
DEFINE_AUTO(CineWriter, cine_writer_close)

// Where the next batch is to be made.
uint8_t *cine_writer_room(CineWriter *writer);

// Starts to write the `count` frames that are there. It may fail for the batch before.
bool cine_writer_put(CineWriter *writer, int count, Error *error);

// After the last frame. The file is not synced.
bool cine_writer_finish(CineWriter *writer, Error *error);
