#pragma once

#include <nlohmann/json_fwd.hpp>

#include "core/event.h"
#include "core/spectra.h"
#include "core/status.h"

namespace spectrad {

/// Text from outside is made printable, and what is not known is null.
nlohmann::ordered_json json_of(const std::optional<std::string>& text);
nlohmann::ordered_json json_of(const std::optional<Gain>& gain);

/// The header of a status. The operator is told more than subscribers are.
nlohmann::ordered_json json_of(const Identity& identity, const Status& status, bool for_operator);
nlohmann::ordered_json json_of(const Identity& identity, const Event& event);

/// The `kind` in its header.
std::string_view kind_of(const Event& event);
/// Each has all the fields that its kind can have.
std::vector<Event> event_of_each_kind();

/// A level is `offset_db + step_db * value`.
struct ByteScale {
    double offset_db = 0, step_db = 0;
};

/// A byte for each level, within half a step of it, in the finest steps that span them all.
ByteScale to_bytes(std::span<const float> levels, std::vector<std::uint8_t>& bytes);

/// What has been done to a spectrum's levels to make its message smaller.
struct Packing {
    std::uint32_t joined_bins = 1;
    std::optional<ByteScale> scale;
};

/// Topics and JSON headers of wire version 1, for one pipeline.
class WireEncoder {
public:
    explicit WireEncoder(Identity identity);

    const std::string& topic(Trace trace) const {
        return spectrum_topics_[static_cast<std::size_t>(trace)];
    }
    const std::string& status_topic() const { return status_topic_; }
    const std::string& event_topic() const { return event_topic_; }

    /// Valid until the next call. One thread at a time.
    std::string_view header(const Spectra& spectra, std::size_t range, Trace trace,
                            const Packing& packing = {});
    std::string header(const Status& status) const;
    std::string header(const Event& event) const;

private:
    Identity identity_;
    std::array<std::string, trace_names.size()> spectrum_topics_;
    std::string status_topic_, event_topic_;

    /// Only a spectrum's header is hot. It starts with the fields that seldom change, which are
    /// written only when they do.
    std::string spectrum_header_;
    std::size_t usual_end_ = 0;
    Axis usual_axis_;
    Heading usual_;
};

}  // namespace spectrad
