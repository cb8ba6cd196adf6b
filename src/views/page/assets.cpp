#include "views/page/assets.h"

#include <zlib.h>

#include <stdexcept>
#include <string>
#include <vector>

namespace spectrad::web {
namespace {

namespace embedded {
#include "embedded_page.inc"
}

std::string unpacked_page() {
    std::string whole(embedded::unpacked_bytes, '\0');
    uLongf made = whole.size();
    if (uncompress(reinterpret_cast<Bytef*>(whole.data()), &made, embedded::packed,
                   sizeof embedded::packed) != Z_OK)
        throw std::runtime_error{"cannot unpack the page"};
    return whole;
}

std::vector<Asset> assets_in(const std::string& whole) {
    std::vector<Asset> assets;
    for (std::size_t at = 0; at < whole.size();) {
        const std::string_view name{&whole[at]}, content{&whole[at + name.size() + 1]};
        assets.push_back({name, content});
        at += name.size() + content.size() + 2;
    }
    return assets;
}

}  // namespace

std::span<const Asset> page_assets() {
    static const auto whole = unpacked_page();
    static const auto assets = assets_in(whole);
    return assets;
}

std::string_view page_edition() { return embedded::edition; }

}  // namespace spectrad::web
