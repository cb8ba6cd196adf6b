#include "analysis/sweep/stitcher.h"

namespace spectrad {

Stitcher::Stitcher(const Plan& plan)
    : plan_{*plan.sweep}, traces_{plan.traces}, ranges_(plan_.axes.size()) {
    for (std::size_t index = 0; index < ranges_.size(); ++index) {
        ranges_[index].traces.resize(traces_.size());
        for (auto& values : ranges_[index].traces) values.resize(plan_.axes[index].bins);
    }
}

bool Stitcher::begin_hop(std::uint32_t index, const Spectrum& header, double center_hz) {
    const auto& hop = plan_.hops[index];
    const auto mistuning = plan_.mistuning(hop, center_hz);
    if (!mistuning || (index != 0 && index != next_hop_)) {
        spoil();
        return false;
    }
    if (index == 0) header_ = header;
    if (is_gpu_backend(header.backend)) header_.backend = header.backend;
    if (index == 0 || plan_.hops[index - 1].range != hop.range)
        ranges_[hop.range].first_sample = header.first_sample;
    next_hop_ = index + 1;
    shift_ = mistuning->bins;
    return true;
}

void Stitcher::add(std::size_t trace, std::span<const float> values) noexcept {
    const auto& hop = plan_.hops[next_hop_ - 1];
    const auto size = static_cast<std::int32_t>(values.size());
    for (const auto& part : hop.parts) {
        if (part.count == 0) continue;
        const auto from_center = static_cast<std::int32_t>(part.first) - hop.center_bin;
        // A radio that is a little off can put the first or last bins round the FFT's edge.
        const auto first =
            static_cast<std::size_t>((size / 2 + from_center - shift_ + size) % size);
        const auto before_edge = std::min<std::size_t>(part.count, values.size() - first);
        float* const into = ranges_[hop.range].traces[trace].data() + part.first;
        std::ranges::copy(values.subspan(first, before_edge), into);
        std::ranges::copy(values.first(part.count - before_edge), into + before_edge);
    }
}

void Stitcher::publish(Reporter& reporter, std::uint64_t sweep, std::uint64_t lost_samples,
                       double duration_s) {
    header_.duration_s = duration_s;
    auto& published = reporter.counters().spectra;
    const auto ranges = static_cast<std::uint32_t>(ranges_.size());
    for (std::uint32_t index = 0; index < ranges; ++index) {
        header_.sequence = published;
        header_.first_sample = ranges_[index].first_sample;
        header_.lost_samples = std::exchange(lost_samples, 0);
        header_.axis = plan_.axes[index];
        header_.swept = {sweep, index, ranges};
        for (std::size_t trace = 0; trace < traces_.size(); ++trace) {
            header_.trace = traces_[trace];
            header_.values = ranges_[index].traces[trace];
            reporter.publish(header_);
        }
        ++published;
    }
    next_hop_ = 0;
}

}  // namespace spectrad
