// What one DICOM file may hold. docs/input.md states these limits.
#pragma once

enum {
    MOST_INSTANCE_MEGABYTES = 4096,
    MOST_INFLATED_BYTES = 1 << 30,
    MOST_NESTING = 64,
    MOST_TAGS = 2000000, // Attributes, items and their delimiters.
    MOST_TAGS_IN_ITEM = 5000,
    MOST_TEXT_BYTES = 4096, // A longer value reads as absent.
};
