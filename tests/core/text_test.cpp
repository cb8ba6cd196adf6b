#include "core/text.h"

#include <array>

#include "core/unicode.h"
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

TEST_CASE("marked text decodes alike in pieces of any size") {
    using namespace std::string_view_literals;
    for (const auto bytes :
         {"\xff\xfe\xe2\0\x3d\xd8\xe1\xdc"sv, "\xfe\xff\0\xe2\xd8\x3d\xdc\xe1"sv,
          "\xff\xfe\0\0\xe2\0\0\0\xe1\xf4\1\0"sv, "\0\0\xfe\xff\0\0\0\xe2\0\1\xf4\xe1"sv}) {
        CHECK(decoded_text(std::string{bytes}) == "â📡");
        CHECK_THROWS_WITH(decoded_text(std::string{bytes.substr(0, bytes.size() - 2)}),
                          contains_text("part of a character"));
        TextDecoder decoder{bytes};
        std::string text;
        for (const char& byte : bytes) decoder.append({&byte, 1}, text);
        CHECK(text == "\uFEFFâ📡");
    }
}
