#pragma once

#include "sinks/logs/settings.h"
#include "sinks/output.h"

namespace spectrad {

/// An output of type `csv` or `jsonl`.
class LogOutput final : public Output {
public:
    explicit LogOutput(LogSettings settings, config::Origin origin = {})
        : Output{"a log", settings.path, std::move(origin)}, settings_{std::move(settings)} {}

    const LogSettings& settings() const { return settings_; }

    std::string description(const RunOutline&, const Uses&) const override;
    std::uint64_t memory_bytes(const RunOutline& run) const override;
    bool has_same_sink(const Output& other, const RunOutline&) const override;
    /// Throws InputError if its path holds something else, and another exception if that is in use
    /// or forbidden. A full disk is no reason to throw.
    std::unique_ptr<Destination> open(const Uses& all, bool was_ours) const override;

private:
    LogSettings settings_;
};

}  // namespace spectrad
