#include "scp/dicom/dcmtk.hpp"

#include <dcmtk/dcmdata/dcfilefo.h>
#include <dcmtk/dcmdata/dcpixel.h>
#include <glib.h>
#include <memory>
#include <string>
#include <unistd.h>

extern "C" {
#include "scp/dicom/dataset_edit.h"
}

// Runs `work`, which returns a condition, and ends the program if it fails.
template <typename Work> static void must(Tag tag, Work work) noexcept
{
    const OFCondition result = work();
    if (result.bad())
        g_error("cannot write the attribute %08x: %s", tag, result.text());
}

Dataset *dataset_create(void)
{
    DcmDataset *dataset = nullptr;
    must(0, [&] {
        dataset = new DcmDataset;
        return EC_Normal;
    });
    return wrap(dataset);
}

void dataset_put_text(Dataset *dataset, Tag tag, const char *text)
{
    must(tag, [&] { return unwrap(dataset)->putAndInsertString(key_of(tag), text); });
}

void dataset_put_format(Dataset *dataset, Tag tag, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    dataset_put_text(dataset, tag, text);
}

void dataset_put_numbers(Dataset *dataset, Tag tag, const double *values, size_t count)
{
    must(tag, [&] {
        const DcmTag entry(key_of(tag));
        const char *format = entry.getEVR() == EVR_DS ? "%.9g" : "%.17g";
        std::string text;
        for (size_t i = 0; i < count; i++) {
            char number[G_ASCII_DTOSTR_BUF_SIZE];
            text += i ? "\\" : "";
            text += g_ascii_formatd(number, sizeof number, format, values[i]);
        }
        return unwrap(dataset)->putAndInsertString(entry, text.c_str());
    });
}

void dataset_put_number(Dataset *dataset, Tag tag, double value)
{
    dataset_put_numbers(dataset, tag, &value, 1);
}

void dataset_put_pointer(Dataset *dataset, Tag tag, Tag target)
{
    must(tag, [&] { return unwrap(dataset)->putAndInsertTagKey(key_of(tag), key_of(target)); });
}

void dataset_put_bytes(Dataset *dataset, Tag tag, const void *bytes, size_t count)
{
    must(tag, [&] {
        return unwrap(dataset)->putAndInsertUint8Array(key_of(tag), static_cast<const Uint8 *>(bytes), count);
    });
}

Dataset *dataset_add_item(Dataset *dataset, Tag sequence)
{
    constexpr long APPEND = -2;
    DcmItem *item = nullptr;
    must(sequence, [&] { return unwrap(dataset)->findOrCreateSequenceItem(key_of(sequence), item, APPEND); });
    return wrap(item);
}

void dataset_put_empty_sequence(Dataset *dataset, Tag sequence)
{
    must(sequence, [&] { return unwrap(dataset)->insertEmptyElement(key_of(sequence)); });
}

void *dataset_put_pixels(Dataset *dataset, int sample_bits, size_t count, Error *error)
{
    return guarded(error, [&]() -> void * {
        auto pixels = std::make_unique<DcmPixelData>(DcmTag(0x7fe0, 0x0010, sample_bits == 8 ? EVR_OB : EVR_OW));
        Uint8 *bytes = nullptr;
        Uint16 *words = nullptr;
        const OFCondition result = count > INT32_MAX  ? OFCondition(EC_TooManyBytesRequested)
                                   : sample_bits == 8 ? pixels->createUint8Array(static_cast<Uint32>(count), bytes)
                                                      : pixels->createUint16Array(static_cast<Uint32>(count), words);
        if (result.bad()) {
            error_set(error, ERROR_SYSTEM, "cannot hold %zu pixel samples: %s", count, result.text());
            return nullptr;
        }
        pixels->setVR(bytes ? EVR_OB : EVR_OW);
        unwrap(dataset)->insert(pixels.release(), OFTrue);
        return bytes ? static_cast<void *>(bytes) : words;
    });
}

bool dataset_copy(Dataset *dataset, const Dataset *source, Tag tag)
{
    if (!unwrap(source)->tagExists(key_of(tag)))
        return false;
    must(tag, [&] { return unwrap(source)->findAndInsertCopyOfElement(key_of(tag), unwrap(dataset)); });
    return true;
}

bool dataset_save(Dataset *dataset, const char *path, Error *error)
{
    // Lends the data set to a file, in place of copying its pixels.
    struct Loan : DcmFileFormat {
        explicit Loan(DcmDataset *lent) : DcmFileFormat(lent, OFFalse)
        {
        }
        ~Loan() override
        {
            getAndRemoveDataset();
        }
    };
    return guarded(error, [&] {
        Loan file(static_cast<DcmDataset *>(unwrap(dataset)));
        const OFCondition result = file.saveFile(path, EXS_LittleEndianExplicit, EET_ExplicitLength, EGL_withoutGL);
        // DCMTK 3.6.7 does not notice when the last buffer fails to reach a full disk.
        const size_t expected = file.calcElementLength(EXS_LittleEndianExplicit, EET_ExplicitLength);
        if (result.good() && OFStandard::getFileSize(path) >= expected)
            return true;
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR) && access(path, W_OK) == 0)
            unlink(path);
        return FAIL(error, ERROR_SYSTEM, "cannot write %s: %s", path,
                    result.bad() ? result.text() : "only a part was written; is the disk full?");
    });
}
