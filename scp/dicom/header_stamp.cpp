#include "scp/dicom/dcmtk.hpp"

#include <algorithm>
#include <dcmtk/dcmdata/dcelem.h>
#include <glib.h>
#include <string>
#include <vector>
#include <zlib.h>

extern "C" {
#include "scp/dicom/header_stamp.h"
}

namespace
{

struct Span {
    Tag first, last;
};

constexpr Span COUNTED[] = {
    {0x00082120, 0x00082246}, // Stage, view and anatomy.
    {0x00180000, 0x0018FFFF}, // The acquisition, with ultrasound regions, frame times and a C-arm's geometry.
    {0x00200013, 0x00200062}, // Number, orientation, position and laterality.
    {0x00204000, 0x00204000}, // Comments.
    {0x00280008, 0x00280034}, // Frames, size and spacing.
    {0x00280301, 0x00280301}, // Burned In Annotation.
    {0x00281040, 0x00281223}, // What the values mean, windows and palettes.
    {0x52009229, 0x52009230}, // Functional groups.
    {0x60000000, 0x601EFFFF}, // Overlays.
};

Tag tag_of(const DcmObject *element)
{
    return Tag{element->getGTag()} << 16 | element->getETag();
}

bool is_counted(Tag tag)
{
    return std::any_of(std::begin(COUNTED), std::end(COUNTED),
                       [&](const Span &span) { return span.first <= tag && tag <= span.last; });
}

// What the dictionary lacks cannot be read in implicit VR.
bool survives_archives(const DcmObject *element)
{
    const DcmTagKey &key = element->getTag();
    return !key.isPrivate() && !key.isGroupLength() && DcmTag(key).getEVR() != EVR_UNKNOWN;
}

std::string describe_numbers(DcmItem *item, DcmElement *element)
{
    std::vector<double> numbers(element->getVM());
    std::string text;
    if (dataset_numbers(wrap(item), tag_of(element), numbers.data(), numbers.size()))
        for (const double number : numbers) {
            char digits[G_ASCII_DTOSTR_BUF_SIZE];
            text += std::string(g_ascii_formatd(digits, sizeof digits, "%.6g", number)) + ' ';
        }
    return text;
}

std::string describe_bytes(DcmElement *element)
{
    std::vector<Bytef> piece(std::min<Uint32>(element->getLength(), 1 << 20));
    uLong sum = 0;
    for (size_t done = 0; done < element->getLength(); done += piece.size()) {
        const auto count = static_cast<Uint32>(std::min(element->getLength() - done, piece.size()));
        if (element->getPartialValue(piece.data(), static_cast<Uint32>(done), count, nullptr, EBO_LittleEndian).bad())
            break;
        sum = crc32_z(sum, piece.data(), count);
    }
    return piece.empty() ? "" : std::to_string(sum);
}

std::string describe_item(DcmItem *item, bool whole);

std::string describe_value(DcmItem *item, DcmElement *element)
{
    if (element->ident() == EVR_DS || element->ident() == EVR_IS)
        return describe_numbers(item, element);
    if (element->isaString()) {
        AUTO_FREE char *text = dataset_display_text(wrap(item), tag_of(element));
        return text;
    }
    if (element->isLeaf())
        return describe_bytes(element);
    std::string items;
    for (DcmObject *child = nullptr; element->ident() == EVR_SQ && (child = element->nextInContainer(child));)
        items += "{" + describe_item(static_cast<DcmItem *>(child), true) + "}";
    return items;
}

std::string describe_item(DcmItem *item, bool whole)
{
    std::string text;
    for (DcmObject *element = nullptr; (element = item->nextInContainer(element));) {
        if (!(whole || is_counted(tag_of(element))) || !survives_archives(element))
            continue;
        const std::string value = describe_value(item, static_cast<DcmElement *>(element));
        if (!value.empty())
            text += std::to_string(tag_of(element)) + "=" + value + "\n";
    }
    return text;
}

} // namespace

char *header_stamp_take(const Dataset *dataset)
{
    Error ignored;
    return guarded(&ignored, [&] {
        return g_compute_checksum_for_string(G_CHECKSUM_SHA256, describe_item(unwrap(dataset), false).c_str(), -1);
    });
}
