#pragma once

#include <algorithm>
#include <utility>

#include "core/errors.h"
#include "sources/source.h"

namespace spectrad {

/// What the live sources have in common.
class LiveSource : public Source {
public:
    Pace pace() const noexcept final { return Pace::live; }
    const StreamInfo& info() const noexcept final { return info_; }
    std::string name() const final { return name_; }
    std::string problem() const final { return problem_; }

protected:
    LiveSource(std::string name, std::optional<SampleFormat> format, const Tuning& tuning)
        : name_{std::move(name)} {
        if (!format) throw InputError{"set 'format': " + name_ + " does not tell it"};
        if (!tuning.sample_rate_hz) throw InputError{"set 'sample_rate' for " + name_};
        info_ = {.format = *format,
                 .sample_rate_hz = *tuning.sample_rate_hz,
                 .center_hz = tuning.center_hz.value_or(0)};
    }

    /// Left to itself, a radio is wherever its last user put it.
    void require_frequency(const Tuning& tuning) const {
        if (!tuning.center_hz && tuning.sweep.empty())
            throw InputError{"set 'center_frequency', or a 'sweep', for " + name_};
    }

    std::size_t sample_bytes() const noexcept { return bytes_per_sample(info_.format); }

    ReadResult disconnected(std::string problem) {
        problem_ = std::move(problem);
        return {ReadStatus::disconnected};
    }

    ReadResult failed(std::string problem) {
        problem_ = std::move(problem);
        return {ReadStatus::failed};
    }

    /// Copies what fits from the front of `held`, and takes that off it.
    ReadResult hand_over(std::span<const std::byte>& held, std::span<std::byte> into) const {
        const auto bytes = std::min(held.size(), into.size());
        std::copy_n(held.begin(), bytes, into.begin());
        held = held.subspan(bytes);
        return {ReadStatus::ok, bytes / sample_bytes()};
    }

    StreamInfo info_;

private:
    std::string name_;
    std::string problem_;
};

}  // namespace spectrad
