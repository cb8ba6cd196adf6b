#pragma once

#include <memory>
#include <mutex>

#include "analysis/pipeline_settings.h"
#include "core/log.h"
#include "dsp/down_converter.h"
#include "dsp/notch.h"
#include "receiver/feed.h"
#include "receiver/source_monitor.h"

namespace spectrad {

/// A narrow part of another feed, at its own lower rate.
///
/// Its positions keep step with those of the whole. The ones that it has no sample for, while its
/// filters fill after a break or the radio is tuned elsewhere, are told as `settling`.
class Zoom final : public Feed {
public:
    /// No more than its buffers and filters take.
    static constexpr std::uint64_t memory_bytes = 1 << 20;

    /// The settings have a zoom, and outlive it.
    Zoom(const PipelineSettings& settings, std::unique_ptr<Feed> whole);

    const StreamInfo& info() const noexcept override { return info_; }
    Arrival read(std::span<std::byte> into, std::chrono::milliseconds timeout) override;
    void start_afresh() override { whole_->start_afresh(); }
    void stop() noexcept override { whole_->stop(); }
    void close() noexcept override { whole_->close(); }

    // Any thread. Frequencies are the antenna's.
    double center_hz() const { return place().center_hz; }
    std::uint64_t moves() const { return place().moves; }
    /// It holds from the next read on, and counts as a retune.
    void move_to(double center_hz);
    /// The source's state as it is for those who read the zoom.
    SourceState seen(SourceState whole) const;

private:
    struct Place {
        double center_hz = 0;
        std::uint64_t moves = 0;
    };

    Place place() const;
    Arrival pull(std::span<std::byte> into, std::chrono::milliseconds timeout);
    Arrival hand_on(std::span<std::byte> into);
    Arrival stamped(Arrival::Kind kind, std::uint64_t samples = 0) const;
    void adopt_stream();
    void restart();
    void convert(std::uint64_t samples);
    std::uint64_t lose_in_break(std::uint64_t samples);
    std::uint64_t lose_anywhere(std::uint64_t samples);
    std::uint64_t outputs_due() const;
    std::uint64_t next_output() const;

    const PipelineSettings& settings_;
    const std::unique_ptr<Feed> whole_;
    mutable std::mutex mutex_;
    Place wanted_;

    Place place_;
    StreamInfo whole_info_, info_;
    Arrival last_;  ///< Of the whole.
    bool in_band_ = true;
    log::RateLimit out_of_band_warning_;

    std::optional<dsp::DownConverter> converter_;
    std::optional<dsp::Notch> notch_;
    bool running_ = false;  ///< The converter has had samples since it was started.
    std::vector<std::byte> input_;
    std::vector<dsp::Complex> output_;
    std::span<const dsp::Complex> ready_;

    /// These two positions, the whole's and ours, are the converter's 0.
    std::uint64_t first_input_ = 0, first_output_ = 0;
    double stride_ = 1;  ///< The whole's samples for one of ours.
    std::uint64_t input_position_ = 0, position_ = 0;
    std::uint64_t unfit_until_ = 0;
    double loss_owed_ = 0;  ///< The part of a sample that has not been counted, or too soon.
};

}  // namespace spectrad
