#include "views/pictures/type.h"

#include <fmt/core.h>
#include <utf8cpp/utf8.h>
#include <zlib.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <stdexcept>

#include "core/text.h"

#define STBTT_STATIC
#define STB_TRUETYPE_IMPLEMENTATION
#include <stb_truetype.h>

extern "C" const unsigned char spectrad_font[];
extern "C" const std::uint32_t spectrad_font_bytes;

namespace spectrad::report {
namespace {

using Glyphs = std::vector<int>;

constexpr double half_digit_height = 0.365;

std::vector<unsigned char> unpacked_font() {
    std::uint32_t size = 0;
    std::memcpy(&size, spectrad_font, sizeof size);
    std::vector<unsigned char> file(size);
    uLongf made = size;
    if (uncompress(file.data(), &made, spectrad_font + sizeof size,
                   spectrad_font_bytes - sizeof size) != Z_OK)
        throw std::runtime_error{"cannot unpack the font"};
    return file;
}

const stbtt_fontinfo* font() {
    static const auto file = unpacked_font();
    static const auto info = [] {
        stbtt_fontinfo made{};
        if (!stbtt_InitFont(&made, file.data(), 0))
            throw std::runtime_error{"the font that spectrad was built with is not TrueType"};
        return made;
    }();
    return &info;
}

int glyph_of(int code) { return stbtt_FindGlyphIndex(font(), code); }

Glyphs glyphs_of(std::string_view text) {
    Glyphs glyphs;
    for (const char32_t character : utf8::utf8to32(printable(text))) {
        const auto code = static_cast<int>(character);
        if (const int glyph = glyph_of(code))
            glyphs.push_back(glyph);
        else
            for (const char letter : fmt::format("<U+{:04X}>", code))
                glyphs.push_back(glyph_of(letter));
    }
    return glyphs;
}

float scale_for(double size) {
    return stbtt_ScaleForMappingEmToPixels(font(), static_cast<float>(size));
}

int advance(const Glyphs& glyphs, std::size_t at) {
    int units = 0;
    stbtt_GetGlyphHMetrics(font(), glyphs[at], &units, nullptr);
    if (at + 1 == glyphs.size()) return units;
    return units + stbtt_GetGlyphKernAdvance(font(), glyphs[at], glyphs[at + 1]);
}

double width_of(const Glyphs& glyphs, double size) {
    double units = 0;
    for (std::size_t at = 0; at < glyphs.size(); ++at) units += advance(glyphs, at);
    return units * scale_for(size);
}

/// The baseline is on a whole pixel, which keeps small type sharp.
void set(Canvas& canvas, const Glyphs& glyphs, const Type& type, Point start, bool upwards) {
    const float scale = scale_for(type.size);
    const int baseline = static_cast<int>(
        std::lround((upwards ? start.x : start.y) + half_digit_height * type.size));
    double pen = upwards ? -start.y : start.x;
    std::vector<unsigned char> cover;
    for (std::size_t at = 0; at < glyphs.size(); pen += scale * advance(glyphs, at++)) {
        const int whole = static_cast<int>(std::floor(pen));
        const auto shift = static_cast<float>(pen - whole);
        int left = 0, top = 0, right = 0, bottom = 0;
        stbtt_GetGlyphBitmapBoxSubpixel(font(), glyphs[at], scale, scale, shift, 0, &left, &top,
                                        &right, &bottom);
        const int width = right - left, height = bottom - top;
        cover.assign(static_cast<std::size_t>(width) * height, 0);
        stbtt_MakeGlyphBitmapSubpixel(font(), cover.data(), width, height, width, scale, scale,
                                      shift, 0, glyphs[at]);
        for (int pixel = 0; pixel < width * height; ++pixel) {
            const int along = whole + left + pixel % width, across = baseline + top + pixel / width;
            canvas.blend(upwards ? across : along, upwards ? -along - 1 : across, type.colour,
                         cover[pixel]);
        }
    }
}

/// A file's name tells most at its two ends.
Glyphs shortened(const Glyphs& glyphs, std::ptrdiff_t kept_at_each_end) {
    Glyphs rest{glyphs.begin(), glyphs.begin() + kept_at_each_end};
    rest.push_back(glyph_of(U'…'));
    rest.insert(rest.end(), glyphs.end() - kept_at_each_end, glyphs.end());
    return rest;
}

}  // namespace

double Type::width(std::string_view text) const { return width_of(glyphs_of(text), size); }

void Type::draw(Canvas& canvas, std::string_view text, Point at, Anchor anchor) const {
    if (anchor != Anchor::start) at.x -= width(text) / (anchor == Anchor::middle ? 2 : 1);
    set(canvas, glyphs_of(text), *this, at, false);
}

void Type::draw_upwards(Canvas& canvas, std::string_view text, Point at) const {
    set(canvas, glyphs_of(text), *this, {at.x, at.y + width(text) / 2}, true);
}

void Type::draw_within(Canvas& canvas, std::string_view text, Point at, double room) const {
    const auto whole = glyphs_of(text);
    const double share = (room - 1) / std::max(width_of(whole, size), 1.0);
    const Type smaller{size * std::clamp(share, 0.7, 1.0), colour};
    auto glyphs = whole;
    auto kept = std::min<std::ptrdiff_t>(std::ssize(whole) / 2, 200);
    while (width_of(glyphs, smaller.size) > room && kept > 0) glyphs = shortened(whole, --kept);
    set(canvas, glyphs, smaller, at, false);
}

}  // namespace spectrad::report
