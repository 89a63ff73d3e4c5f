// The transfer syntaxes whose pixels the program can decode.
#pragma once

#include <stdbool.h>

// DCMTK before 3.6.9 reads the High-Throughput JPEG 2000 ones from files but cannot receive them.
bool syntax_is_decodable(const char *uid);

// Whether the syntax allows pixels that differ from the scanner's, and whether it can hold no others.
bool syntax_may_be_lossy(const char *uid);
bool syntax_is_lossy(const char *uid);

bool syntax_is_jpeg_ls(const char *uid);
bool syntax_is_rle(const char *uid);
bool syntax_is_deflated(const char *uid);
