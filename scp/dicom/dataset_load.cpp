// Parses a file from outside. DCMTK alone would recurse, inflate and search for as long as the file asks it to.
#include "scp/dicom/dcmtk.hpp"

#include <cerrno>
#include <ctime>
#include <dcmtk/dcmdata/dcfilefo.h>
#include <dcmtk/dcmdata/dcistrmf.h>
#include <glib.h>
#include <sys/stat.h>
#include <unistd.h>

extern "C" {
#include "scp/dicom/file_limits.h"
}

namespace
{

// DCMTK takes under 2 KiB for a level of nesting, and a thread has at least 2 MiB.
constexpr uintptr_t MOST_STACK_BYTES = 512 << 10;

// Tags out of order take quadratic time. A sound file needs less than a fifth of this allowance.
constexpr double FREE_SECONDS = 1, SECONDS_PER_TAG = 1e-5, SECONDS_PER_BYTE = 5e-8;
constexpr int TAGS_BETWEEN_CLOCKS = 4096;

bool fail_nesting(Error *error)
{
    return FAIL(error, ERROR_INPUT, "its sequences are nested deeper than the limit of %d", MOST_NESTING);
}

double thread_seconds()
{
    timespec now{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) * 1e-9;
}

// Runs dry once a limit is passed. It watches DCMTK's own parser, as a second one might read the bytes otherwise.
class BoundedStream : public DcmInputFileStream
{
  public:
    explicit BoundedStream(const char *path) : DcmInputFileStream(path)
    {
    }

    Error excess{};

    OFBool good() const override
    {
        return !excess.kind && DcmInputFileStream::good();
    }

    OFCondition status() const override
    {
        return excess.kind ? EC_InvalidStream : DcmInputFileStream::status();
    }

    offile_off_t avail() override
    {
        return excess.kind ? 0 : DcmInputFileStream::avail();
    }

    offile_off_t read(void *buffer, offile_off_t count) override
    {
        if (inflating && tell() + count > MOST_INFLATED_BYTES)
            error_set(&excess, ERROR_INPUT, "it inflates to more than the limit of %d MiB", MOST_INFLATED_BYTES >> 20);
        bytes += excess.kind ? 0 : count;
        return excess.kind ? 0 : DcmInputFileStream::read(buffer, count);
    }

    OFCondition installCompressionFilter(E_StreamCompression kind) override
    {
        inflating = true;
        return DcmInputFileStream::installCompressionFilter(kind);
    }

    // DCMTK sets a mark before every tag.
    void mark() override
    {
        DcmInputFileStream::mark();
        if (reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) < stack_start - MOST_STACK_BYTES)
            fail_nesting(&excess);
        else if (++tags > MOST_TAGS)
            error_set(&excess, ERROR_INPUT, "it has more attributes than the limit of %d", MOST_TAGS);
        else if (tags % TAGS_BETWEEN_CLOCKS == 0 && is_late())
            error_set(&excess, ERROR_INPUT, "it has too many attributes that are private or out of order");
    }

  private:
    bool is_late() const
    {
        return thread_seconds() - start_seconds
               > FREE_SECONDS + tags * SECONDS_PER_TAG + static_cast<double>(bytes) * SECONDS_PER_BYTE;
    }

    const uintptr_t stack_start = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
    const double start_seconds = thread_seconds();
    offile_off_t bytes = 0;
    int tags = 0;
    bool inflating = false;
};

// Every look-up walks a list, so none may be long.
bool check_item(DcmObject *item, int nesting, Error *error)
{
    if (nesting > MOST_NESTING)
        return fail_nesting(error);
    if (item->getNumberOfValues() > MOST_TAGS_IN_ITEM)
        return FAIL(error, ERROR_INPUT, "it has %lu attributes side by side, and the limit is %d",
                    item->getNumberOfValues(), MOST_TAGS_IN_ITEM);
    for (DcmObject *element = nullptr; (element = item->nextInContainer(element));)
        for (DcmObject *child = nullptr; !element->isLeaf() && (child = element->nextInContainer(child));)
            if (!check_item(child, nesting + 1, error))
                return false;
    return true;
}

Dataset *parse(const char *path, Error *error)
{
    BoundedStream stream(path);
    DcmFileFormat file;
    file.transferInit();
    const OFCondition status = stream.good() ? file.read(stream) : stream.status();
    file.transferEnd();
    if (stream.excess.kind || (status.good() && !check_item(file.getDataset(), 0, &stream.excess)))
        error_set(error, ERROR_INPUT, "%s is refused: %s", path, stream.excess.message);
    else if (status.bad())
        error_set(error, ERROR_INPUT, "%s is damaged or cut short (%s)", path, status.text());
    else
        return wrap(file.getAndRemoveDataset());
    return nullptr;
}

} // namespace

Dataset *dataset_load(const char *path, Error *error)
{
    struct stat status {
    };
    if (access(path, R_OK) != 0 || stat(path, &status) != 0)
        error_set(error, ERROR_SYSTEM, "cannot read %s: %s", path, g_strerror(errno));
    else if (status.st_size > off_t{MOST_INSTANCE_MEGABYTES} << 20)
        error_set(error, ERROR_INPUT, "%s is refused: it is larger than the limit of %d GiB", path,
                  MOST_INSTANCE_MEGABYTES >> 10);
    else
        return guarded(error, [&] { return parse(path, error); });
    return nullptr;
}
