#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace spectrad::gpu {

/// Keeps compiled programs between runs. A key is a long text that holds the device's name and
/// versions, the build options and the whole source. A failure may only cost time: neither call
/// throws for it. Some drivers crash on a damaged binary, so load() gives only what store() got.
class ProgramCache {
public:
    virtual ~ProgramCache() = default;
    virtual std::optional<std::vector<unsigned char>> load(std::string_view key) = 0;
    virtual void store(std::string_view key, std::span<const unsigned char> binary) = 0;
};

/// $CACHE_DIRECTORY, else $XDG_CACHE_HOME/spectrad, else ~/.cache/spectrad. Empty if none is set.
std::filesystem::path kernel_cache_folder();

/// Compiled programs on disk, a file each. Several processes may share the folder.
class KernelCache : public ProgramCache {
public:
    /// With an empty `folder` nothing is kept. Beyond `most_bytes` the oldest files go.
    explicit KernelCache(std::filesystem::path folder, std::uint64_t most_bytes = 64 << 20)
        : folder_{std::move(folder)}, most_bytes_{most_bytes} {}

    std::optional<std::vector<unsigned char>> load(std::string_view key) override;
    void store(std::string_view key, std::span<const unsigned char> binary) override;

private:
    std::filesystem::path file_for(std::string_view key) const;
    void drop_oldest() const;

    std::filesystem::path folder_;
    std::uint64_t most_bytes_;
};

}  // namespace spectrad::gpu
