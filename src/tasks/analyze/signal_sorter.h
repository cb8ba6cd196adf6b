#pragma once

#include <filesystem>
#include <functional>

#include "core/file_descriptor.h"
#include "tasks/analyze/emitters.h"

namespace spectrad::analyze {

struct HeardSignal : Signal {
    std::uint64_t id = 0;
    std::uint32_t run = 0;  ///< With `id`, it tells which events are of one signal.
    std::uint16_t unit = 0;
    bool ended = true;
};

/// Puts any number of signals in order. All but a few MiB of them wait in a scratch file.
class SignalSorter {
public:
    using Before = bool (*)(const HeardSignal&, const HeardSignal&);

    SignalSorter(Before before, std::filesystem::path folder)
        : before_{before}, folder_{std::move(folder)} {}

    // Both throw std::system_error.
    void add(const HeardSignal& signal);
    /// Once, after the last has been added.
    void drain(const std::function<void(const HeardSignal&)>& visit);

private:
    Before before_;
    std::filesystem::path folder_;
    std::vector<HeardSignal> held_;
    FileDescriptor scratch_;
    std::uint64_t batches_ = 0;
};

}  // namespace spectrad::analyze
