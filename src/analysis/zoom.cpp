#include "analysis/zoom.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numbers>

#include "analysis/plan.h"
#include "analysis/zoom_plan.h"
#include "core/clock.h"

namespace spectrad {
namespace {

using Kind = Arrival::Kind;

constexpr std::size_t zoom_read_bytes = 128 << 10;
/// In frames. As without a zoom, `remove_dc` is then a notch a hundredth of a bin wide.
constexpr double notch_memory = 32;

dsp::DownConversion conversion_for(const PipelineSettings& settings, const StreamInfo& whole,
                                   double rate_hz) {
    const auto size = fft_size_for(settings, rate_hz);
    const double outer_bins_hz =
        2 * rate_hz / size * zoom_side_bins(settings.zoom.value(), rate_hz, size);
    return {.format = whole.format,
            .input_rate_hz = whole.sample_rate_hz,
            .output_rate_hz = rate_hz,
            .span_hz = outer_bins_hz,
            .quadrature = whole.real ? dsp::Quadrature::ignored : dsp::Quadrature::kept,
            // A one-sided spectrum has the power of the negative frequencies too.
            .gain = whole.real ? std::numbers::sqrt2 : 1};
}

}  // namespace

Zoom::Zoom(const PipelineSettings& settings, std::unique_ptr<Feed> whole)
    : settings_{settings},
      whole_{std::move(whole)},
      wanted_{settings.zoom.value().center_hz},
      place_{wanted_},
      info_{analysed_stream(settings, whole_->info())},
      input_(zoom_read_bytes) {}

Zoom::Place Zoom::place() const {
    const std::lock_guard lock{mutex_};
    return wanted_;
}

void Zoom::move_to(double center_hz) {
    const std::lock_guard lock{mutex_};
    wanted_ = {center_hz, wanted_.moves + 1};
}

SourceState Zoom::seen(SourceState whole) const {
    const auto now = place();
    if (!whole.absence && !whole.stream.rate_pending)
        whole.absence = zoom_problem(settings_, whole.stream, now.center_hz);
    whole.stream = zoomed_stream(settings_, whole.stream, now.center_hz);
    whole.tuning += now.moves;
    return whole;
}

Arrival Zoom::read(std::span<std::byte> into, std::chrono::milliseconds timeout) {
    if (position_ < unfit_until_ || !ready_.empty()) return hand_on(into);
    const auto now = place();
    if (now.moves == place_.moves) return pull(into, timeout);
    place_ = now;
    adopt_stream();
    return stamped(Kind::changed);
}

Arrival Zoom::pull(std::span<std::byte> into, std::chrono::milliseconds timeout) {
    last_ = whole_->read(input_, timeout);
    const Kind kind = last_.kind;
    if (whole_info_.sample_rate_hz == 0) adopt_stream();
    const bool runs_on = running_ && (kind == Kind::samples || kind == Kind::nothing);
    const auto lost = runs_on ? lose_anywhere(last_.lost) : lose_in_break(last_.lost);
    position_ += lost;

    Arrival arrival;
    if (kind == Kind::samples && in_band_) {
        convert(last_.samples);
        arrival = hand_on(into);
    } else if (kind == Kind::samples || kind == Kind::settling) {
        input_position_ += last_.samples;
        unfit_until_ = outputs_due();
        restart();
        arrival = stamped(Kind::settling, std::max(unfit_until_, position_) - position_);
        position_ += arrival.samples;
    } else {
        if (kind == Kind::opened || kind == Kind::changed) adopt_stream();
        arrival = stamped(kind);
    }
    arrival.lost = lost;
    return arrival;
}

Arrival Zoom::hand_on(std::span<std::byte> into) {
    if (position_ < unfit_until_)
        return stamped(Kind::settling, unfit_until_ - std::exchange(position_, unfit_until_));
    const auto given = ready_.first(std::min(ready_.size(), into.size() / sizeof(dsp::Complex)));
    if (given.empty()) return stamped(Kind::nothing);
    std::memcpy(into.data(), given.data(), given.size_bytes());
    ready_ = ready_.subspan(given.size());
    position_ += given.size();
    return stamped(Kind::samples, given.size());
}

Arrival Zoom::stamped(Kind kind, std::uint64_t samples) const {
    Arrival arrival{
        .kind = kind, .samples = samples, .now_ns = last_.now_ns, .timing = last_.timing};
    arrival.timing.tuning += place_.moves;
    auto& line = arrival.timing.line;
    if (line.rate_hz == 0) return arrival;
    // A point close by, so that no rounding in the rates is multiplied by months.
    const auto point = std::max(position_, first_output_);
    double inputs = 0;
    const double part = std::modf(static_cast<double>(point - first_output_) * stride_, &inputs);
    line = {static_cast<std::int64_t>(point),
            later_by(line.time_ns_at(first_input_ + static_cast<std::uint64_t>(inputs)),
                     std::llround(part / line.rate_hz * 1e9)),
            line.rate_hz / stride_};
    return arrival;
}

void Zoom::adopt_stream() {
    const auto& whole = whole_->info();
    info_ = zoomed_stream(settings_, whole, place_.center_hz);
    if (whole.sample_rate_hz != whole_info_.sample_rate_hz) {
        first_output_ = std::max(position_, outputs_due());
        first_input_ = input_position_;
        stride_ = whole.sample_rate_hz / info_.sample_rate_hz;
    }
    if (!same_plan(whole, whole_info_, false)) converter_.reset();
    whole_info_ = whole;

    const auto problem = zoom_problem(settings_, whole, place_.center_hz);
    if (std::exchange(in_band_, !problem) && problem && !whole.rate_pending &&
        out_of_band_warning_.allow())
        log::warning("{}: no spectra while {}", settings_.name, *problem);
    if (in_band_ && !converter_) {
        converter_.emplace(conversion_for(settings_, whole, info_.sample_rate_hz));
        output_.resize(converter_->most_output(input_.size() / bytes_per_sample(whole.format)));
    }
    restart();
}

void Zoom::restart() {
    running_ = false;
    if (!in_band_ || !converter_) return;
    const double above_hz = info_.center_hz - whole_info_.center_hz;
    const double shift_hz = settings_.conditioning.swap_iq ? -above_hz : above_hz;
    converter_->start(input_position_ - first_input_, shift_hz);

    const double rate_hz = info_.sample_rate_hz;
    notch_.reset();
    if (settings_.conditioning.remove_dc && std::abs(shift_hz) <= rate_hz / 2)
        notch_.emplace(-shift_hz / rate_hz, notch_memory * fft_size_for(settings_, rate_hz));
}

void Zoom::convert(std::uint64_t samples) {
    const auto first = next_output();
    const auto bytes = static_cast<std::size_t>(samples) * bytes_per_sample(whole_info_.format);
    const auto made = std::span{output_}.first(
        converter_.value().convert(std::span{input_}.first(bytes), output_));
    if (notch_) notch_->apply(made);
    ready_ = made;
    input_position_ += samples;
    unfit_until_ = made.empty() ? std::min(first, outputs_due()) : first;
    running_ = true;
}

/// Any loss costs a sample of ours, so that the spectrum after it tells of it.
std::uint64_t Zoom::lose_in_break(std::uint64_t samples) {
    input_position_ += samples;
    if (running_ || samples > 0) restart();
    const auto ours = static_cast<std::uint64_t>(std::ceil(static_cast<double>(samples) / stride_));
    return std::min(ours, std::max(next_output(), position_) - position_);
}

/// It is not known where these went missing, so the filters run on as frames do, and only the
/// numbers move.
std::uint64_t Zoom::lose_anywhere(std::uint64_t samples) {
    loss_owed_ += static_cast<double>(samples) / stride_;
    const auto ours = static_cast<std::uint64_t>(std::max(std::ceil(loss_owed_), 0.0));
    loss_owed_ -= static_cast<double>(ours);
    input_position_ += samples;
    first_input_ += samples;
    first_output_ += ours;
    return ours;
}

/// Our position at the moment that the whole has reached.
std::uint64_t Zoom::outputs_due() const {
    const double outputs = static_cast<double>(input_position_ - first_input_) / stride_;
    return first_output_ + static_cast<std::uint64_t>(outputs);
}

std::uint64_t Zoom::next_output() const {
    return in_band_ && converter_ ? first_output_ + converter_->next_output() : outputs_due();
}

}  // namespace spectrad
