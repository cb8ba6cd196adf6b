#include "analysis/sweep/stitcher.h"

#include "core/copy.h"

namespace spectrad {

bool Stitcher::begin_hop(std::uint32_t index, const Heading& heading, std::uint64_t first_sample,
                         double center_hz, Spectra& sweep) {
    const auto& hop = plan_.hops[index];
    const auto mistuning = plan_.mistuning(hop, center_hz);
    if (!mistuning || (index != 0 && index != next_hop_)) {
        restart();
        return false;
    }
    if (index == 0) static_cast<Heading&>(sweep) = heading;
    if (is_gpu_backend(heading.backend)) sweep.backend = heading.backend;
    if (index == 0 || plan_.hops[index - 1].range != hop.range)
        sweep.ranges[hop.range].first_sample = first_sample;
    next_hop_ = index + 1;
    shift_ = mistuning->bins;
    return true;
}

void Stitcher::add(Trace trace, std::span<const float> values, Spectra& sweep) const noexcept {
    const auto& hop = plan_.hops[next_hop_ - 1];
    const auto size = static_cast<std::int32_t>(values.size());
    for (const auto& part : hop.parts) {
        if (part.count == 0) continue;
        const auto from_center = static_cast<std::int32_t>(part.first) - hop.center_bin;
        // A radio that is a little off can put the first or last bins round the FFT's edge.
        const auto first =
            static_cast<std::size_t>((size / 2 + from_center - shift_ + size) % size);
        const auto before_edge = std::min<std::size_t>(part.count, values.size() - first);
        float* const into = sweep.ranges[hop.range].levels(trace).data() + part.first;
        copy_all(values.subspan(first, before_edge), into);
        copy_all(values.first(part.count - before_edge), into + before_edge);
    }
}

}  // namespace spectrad
