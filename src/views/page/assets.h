#pragma once

#include <span>
#include <string_view>

// The files in site/, which the program holds packed until the first viewer comes.

namespace spectrad::web {

struct Asset {
    std::string_view name, content;
};

std::span<const Asset> page_assets();

/// A digest of them, by which a page that has outlived an upgrade knows to load itself again.
std::string_view page_edition();

}  // namespace spectrad::web
