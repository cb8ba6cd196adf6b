#pragma once

#include "formats/recordings/input.h"

namespace spectrad {

inline constexpr std::size_t tar_block = 512;

/// Whether an input that starts with this block is a tar archive.
bool is_tar(std::string_view start) noexcept;

struct TarMember {
    std::string path;
    std::uint64_t offset = 0;
    std::uint64_t bytes = 0;  ///< As its header claims.
    bool sparse = false;      ///< Stored without its holes, so its bytes are not the file's.
};

/// Walks forwards through the files of a ustar, pax or GNU archive.
class TarMembers {
public:
    /// Leaves `input` at the member's first byte. Nothing at the end or at a damaged header.
    std::optional<TarMember> next(Input& input);

    /// Whether the walk ended at something other than the archive's end.
    bool damaged() const noexcept { return damaged_; }

private:
    std::uint64_t next_ = 0;
    bool damaged_ = false;
};

}  // namespace spectrad
