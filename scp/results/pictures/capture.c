#include "scp/results/pictures/capture.h"

#include "analysis/core/parallel.h"
#include "scp/dicom/tags.h"
#include "scp/results/liver/pages.h"
#include "scp/results/object.h"
#include "scp/results/pictures/pages.h"

#define SECONDARY_CAPTURE "1.2.840.10008.5.1.4.1.1.7"

typedef struct {
    enum { PAGE_SUMMARY, PAGE_PAIRS, PAGE_SPOT, PAGE_STACK, PAGE_LIVER } type;
    int index;            // Among the summaries, the pairs or the liver's pages.
    const CtSlice *slice; // Of the other two.
    const Spot *spot;
    Dataset *object;
    const ResultFile *file;
} Page;

static void put_pixel_format(Dataset *object, int width, int height)
{
    dataset_put_number(object, TAG_COLUMNS, width);
    dataset_put_number(object, TAG_ROWS, height);
    dataset_put_number(object, TAG_SAMPLES_PER_PIXEL, 3);
    dataset_put_text(object, TAG_PHOTOMETRIC_INTERPRETATION, "RGB");
    dataset_put_number(object, TAG_PLANAR_CONFIGURATION, 0);
    dataset_put_number(object, TAG_BITS_ALLOCATED, 8);
    dataset_put_number(object, TAG_BITS_STORED, 8);
    dataset_put_number(object, TAG_HIGH_BIT, 7);
    dataset_put_number(object, TAG_PIXEL_REPRESENTATION, 0);
}

static Dataset *capture_create(const Subject *subject, ResultKind kind, int number, const Page *page)
{
    Dataset *object = object_create(subject, kind, number, SECONDARY_CAPTURE, "OT");
    dataset_put_text(object, TAG_CONVERSION_TYPE, "WSD");
    dataset_put_text(object, TAG_IMAGE_TYPE, "DERIVED\\SECONDARY");
    // A body part that is unknown may be a paired one (PS3.3 C.7.3.1).
    if (subject->topic->body_part)
        dataset_put_text(object, TAG_BODY_PART_EXAMINED, subject->topic->body_part);
    else
        dataset_put_text(object, TAG_LATERALITY, "");
    dataset_put_text(object, TAG_BURNED_IN_ANNOTATION, "YES");
    dataset_put_text(object, TAG_PATIENT_ORIENTATION, "");
    dataset_put_text(object, TAG_DERIVATION_DESCRIPTION, DISCLAIMER);
    const char *title = page->type == PAGE_PAIRS ? "Then and now" : subject->headline;
    object_put_words(object, TAG_IMAGE_COMMENTS, page->spot ? page->spot->name : title, LONG_TEXT_CHARACTERS);
    object_cite_image(object, TAG_SOURCE_IMAGE_SEQUENCE, page->slice ? page->slice : &subject->cited);
    return object;
}

static bool page_draw(Canvas *canvas, const Subject *subject, const Page *page, Error *error)
{
    switch (page->type) {
    case PAGE_PAIRS:
        return pairs_page_draw(canvas, subject, page->index, error);
    case PAGE_SPOT:
        return spot_page_draw(canvas, subject, page->spot, error);
    case PAGE_STACK:
        return stack_page_draw(canvas, subject, page->slice, error);
    case PAGE_LIVER:
        return liver_page_draw(canvas, subject, page->index, error);
    case PAGE_SUMMARY:
        summary_page_draw(canvas, subject, page->index);
    }
    return true;
}

static bool page_write(const Subject *subject, Page *page, Error *error)
{
    AUTO(Dataset) object = STEAL(page->object);
    AUTO(Canvas) canvas =
        page->type == PAGE_STACK ? canvas_create(STACK_WIDTH, STACK_HEIGHT) : canvas_create(PAGE_WIDTH, PAGE_HEIGHT);
    if (!page_draw(canvas, subject, page, error))
        return false;
    put_pixel_format(object, canvas->width, canvas->height);
    unsigned char *rgb = dataset_put_pixels(object, 8, (size_t)3 * canvas->width * canvas->height, error);
    return rgb && canvas_to_rgb(canvas, rgb, error) && dataset_save(object, page->file->path, error);
}

static bool series_write(const Subject *subject, ResultKind kind, Page *pages, int count, const char *folder,
                         GPtrArray *files, Error *error)
{
    // Only one thread at a time may read the source. After that, pages share nothing that changes.
    for (int i = 0; i < count; i++) {
        pages[i].object = capture_create(subject, kind, i + 1, &pages[i]);
        ResultFile *file = object_file(pages[i].object, kind, folder);
        g_ptr_array_add(files, file);
        pages[i].file = file;
    }
    Failure failure = failure_none(error);
#pragma omp parallel for schedule(dynamic) if (count > 1)
    for (int i = 0; i < count; i++) {
        Error cause;
        if (!page_write(subject, &pages[i], &cause))
            failure_record(&failure, i, &cause);
    }
    return !failure_happened(&failure);
}

bool pictures_write(const Subject *subject, const char *folder, GPtrArray *files, Error *error)
{
    const int summaries = summary_page_count(subject), pairs = pairs_page_count(subject);
    const int count = summaries + pairs + (int)subject->spot_count;
    AUTO_FREE Page *pages = g_new0(Page, count);
    Page *next = pages;
    for (int i = 0; i < summaries; i++)
        *next++ = (Page){PAGE_SUMMARY, .index = i};
    for (int i = 0; i < pairs; i++)
        *next++ = (Page){PAGE_PAIRS, .index = i};
    for (size_t i = 0; i < subject->spot_count; i++)
        *next++ = (Page){PAGE_SPOT, .slice = subject->spots[i].slice, .spot = &subject->spots[i]};
    return series_write(subject, RESULT_PICTURES, pages, count, folder, files, error);
}

bool liver_pictures_write(const Subject *subject, const char *folder, GPtrArray *files, Error *error)
{
    if (!subject->series)
        return refusal_write(subject, RESULT_PICTURES, folder, files, error);
    Page pages[LIVER_PAGES];
    for (int i = 0; i < LIVER_PAGES; i++)
        pages[i] = (Page){PAGE_LIVER, .index = i};
    return series_write(subject, RESULT_PICTURES, pages, LIVER_PAGES, folder, files, error);
}

bool stack_write(const Subject *subject, const char *folder, GPtrArray *files, Error *error)
{
    const int count = (int)subject->series->slices->len;
    AUTO_FREE Page *pages = g_new(Page, count);
    for (int i = 0; i < count; i++)
        pages[i] = (Page){PAGE_STACK, .slice = &g_array_index(subject->series->slices, CtSlice, count - 1 - i)};
    return series_write(subject, RESULT_STACK, pages, count, folder, files, error);
}

bool refusal_write(const Subject *subject, ResultKind kind, const char *folder, GPtrArray *files, Error *error)
{
    return series_write(subject, kind, &(Page){.type = PAGE_SUMMARY}, 1, folder, files, error);
}
