#pragma once

#include <filesystem>

#include "core/file_descriptor.h"

namespace spectrad::live {

/// Where one `spectrad live` keeps its history and its clips.
struct Home {
    std::filesystem::path folder;  ///< Empty if the user has no state folder.
    FileDescriptor claim;          ///< While this is open, another `live` takes the next folder.
};

/// NAME in the user's state folder. It touches nothing.
std::filesystem::path first_home(const std::string& name);

/// The first of NAME, NAME-2 and so on that no other `live` has. One that is not there is made
/// only if it is `wanted_now`, and one that cannot be had is given unclaimed.
Home claim_home(const std::string& name, bool wanted_now);

/// Makes the folder, open to this user alone, if it is not there.
void make_home(const std::filesystem::path& folder) noexcept;

}  // namespace spectrad::live
