#include "core/text.h"

#include <array>

#include "support/catch.h"

using namespace spectrad;

TEST_CASE("printable keeps text and escapes controls and broken UTF-8") {
    CHECK(printable("mât 北 📡") == "mât 北 📡");
    CHECK(printable("a\nb\x1b[2J") == "a\\x0ab\\x1b[2J");
    CHECK(printable("\xc2\x9b") == "\\xc2\\x9b");
    CHECK(printable("\xff\xe2\x82") == "\\xff\\xe2\\x82");
    CHECK(printable("\xed\xa0\x80") == "\\xed\\xa0\\x80");
}

TEST_CASE("a spelling is suggested within two edits") {
    const std::array<std::string_view, 3> known{"size", "window", "overlap"};
    CHECK(closest_spelling("szie", known) == "size");
    CHECK(closest_spelling("WINDOW", known) == "window");
    CHECK(closest_spelling("ovrlp", known) == "overlap");
    CHECK_FALSE(closest_spelling("ovrl", known));
}
