#pragma once

#include <span>
#include <string_view>

// embed_page.cmake makes the definitions, from the files in page/.

namespace spectrad::web {

struct Asset {
    std::string_view name, content;
};

std::span<const Asset> page_assets();

/// A digest of them, by which a page that has outlived an upgrade knows to load itself again.
std::string_view page_edition();

}  // namespace spectrad::web
