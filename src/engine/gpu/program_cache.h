#pragma once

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

}  // namespace spectrad::gpu
