#pragma once

#include "core/messages.h"

namespace spectrad {

/// Topics and JSON headers of wire version 1, for one pipeline.
class WireEncoder {
public:
    explicit WireEncoder(const Identity& identity);

    /// No message of a pipeline with that many bins is larger.
    static std::size_t largest_message_bytes(std::uint32_t bins);

    const std::string& topic(Trace trace) const {
        return spectrum_topics_[static_cast<std::size_t>(trace)];
    }
    const std::string& status_topic() const { return status_topic_; }
    const std::string& event_topic() const { return event_topic_; }

    /// Valid until the next call. One thread at a time.
    std::string_view header(const Spectrum& spectrum);
    std::string header(const Status& status) const;
    std::string header(const Event& event) const;

private:
    std::array<std::string, trace_names.size()> spectrum_topics_;
    std::string status_topic_, event_topic_;
    std::string opening_;  ///< The fields that every header starts with.
    /// A spectrum's header starts with the fields that seldom change, which are written only when
    /// they do. `usual_` has their values.
    std::string spectrum_header_;
    std::size_t usual_end_ = 0;
    std::optional<Spectrum> usual_;
};

}  // namespace spectrad
