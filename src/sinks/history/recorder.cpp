#include "sinks/history/recorder.h"

#include <cmath>

#include "core/digest.h"
#include "sinks/interval_joiner.h"
#include "sinks/quarantine.h"

namespace spectrad::history {
namespace {

/// Channel figures cover a minute unless the user asks otherwise.
constexpr std::int64_t figures_period_ns = 60'000'000'000;

std::int64_t end_ns_of(const Spectra& spectra) {
    return later_by(spectra.time_ns, std::max(std::llround(spectra.duration_s * 1e9), 1LL));
}

class Recorder final : public Sink {
public:
    Recorder(std::shared_ptr<Writer> writer, const Settings& settings, const Identity& identity,
             const RunOutline& run)
        : writer_{std::move(writer)},
          path_{settings.path},
          run_{run_of(identity, run)},
          constants_{.traces = run.traces,
                     .calibration = run.calibration.empty()
                                        ? ""
                                        : fmt::format("{:016x}", digest_of(run.calibration)),
                     .period_s = row_period_s(settings, run),
                     .precision_db = settings.precision_db,
                     .swept = run.swept},
          joiner_{settings.interval_s, std::nullopt, [this](const Spectra& row) { keep(row); }} {}

    /// An event may not wait, so the spectra that cause events do.
    Delivery publish(const SharedSpectra& spectra) override {
        if (!writer_->await_room()) return Delivery::subscriber_behind;
        const std::lock_guard lock{mutex_};
        suspect_.hear(spectra->time_ns, is_gpu_backend(spectra->backend));
        heard_until_ns_ = end_ns_of(*spectra);
        joiner_.add(*spectra);
        return Delivery::done;
    }

    void publish(const Status& status) override {
        const bool ended = status.state == State::finished || status.state == State::failed;
        std::unique_lock lock{mutex_, std::defer_lock};
        if (ended)
            lock.lock();
        else if (!lock.try_lock())
            return;
        // The next spectrum may be hours away, or never come.
        if (ended || status.state == State::waiting_for_source) joiner_.close();
        if (status.findings.detection) keep_figures(*status.findings.detection, ended);
        // A GPU that erred, hung or lagged will give no verdict, and nothing speaks against it.
        if (ended || !is_gpu_backend(status.backend)) release();
    }

    void publish(const Event& event) override {
        const std::lock_guard lock{mutex_};
        const bool is_signal = std::holds_alternative<SignalEvent>(event);
        const auto start_ns = time_ns_of(event);
        if (is_signal && suspect_.was_wrong(start_ns)) return writer_->count_dropped();
        quarantine_.push({run_, event}, is_signal && suspect_.is_unchecked(start_ns));
    }

    void spectra_confirmed() override {
        const std::lock_guard lock{mutex_};
        release();
    }

    void spectra_suspect() override {
        const std::lock_guard lock{mutex_};
        joiner_.close();
        suspect_.reject();
        quarantine_.reject();
    }

    bool wants_verdict() override {
        const std::lock_guard lock{mutex_};
        return quarantine_.wants_verdict();
    }

    std::optional<OutputStatus> status() const override {
        auto now = writer_->status();
        return OutputStatus{
            "history",
            "histories",
            {"path", path_},
            {{"records_written", "Records that a history has on its disk.", now.written},
             {"records_dropped", "Records that a history could not write, or dropped as suspect.",
              now.dropped},
             {"size_bytes", "The size of a history's file.", now.file_bytes, false}},
            std::move(now.problem)};
    }

private:
    static std::shared_ptr<const Run> run_of(const Identity& identity, const RunOutline& outline) {
        Run run{identity};
        for (const auto& [name, band] : outline.channels) run.channels.push_back({name, band});
        return std::make_shared<const Run>(std::move(run));
    }

    void release() {
        suspect_.confirm();
        quarantine_.release();
    }

    Layout layout_of(const Spectra& spectra) const {
        auto layout = constants_;
        for (const auto& range : spectra.ranges) layout.bands.push_back(grid_of(range.axis));
        const auto& axis = spectra.ranges.front().axis;
        layout.unit = axis.unit;
        layout.window = axis.window;
        layout.gain = spectra.gain;
        layout.rbw_hz = axis.rbw_hz;
        layout.frame_s = spectra.frame_step / axis.sample_rate_hz;
        return layout;
    }

    void keep(const Spectra& spectra) {
        if (auto layout = layout_of(spectra); !layout_ || layout != *layout_)
            layout_ = std::make_shared<const Layout>(std::move(layout));
        Row row{layout_, {spectra.time_ns, end_ns_of(spectra)}, spectra.duration_s, spectra.frames};
        for (const auto trace : layout_->traces) {
            auto& plane = row.planes[static_cast<std::size_t>(trace)];
            plane.reserve(layout_->bins());
            for (const auto& range : spectra.ranges)
                plane.insert(plane.end(), range.levels(trace).begin(), range.levels(trace).end());
        }
        quarantine_.push({run_, std::move(row)}, suspect_.any_unchecked());
    }

    /// They are stamped with the spectra's clock, which for a recording is not the status's.
    void keep_figures(const DetectionStatus& found, bool ended) {
        if (!heard_until_ns_ || found.channels.empty()) return;
        const auto since_ns = *heard_until_ns_ - figures_ns_.value_or(*heard_until_ns_);
        const bool due =
            ended ? since_ns != 0 || !figures_ns_ : std::abs(since_ns) >= figures_period_ns;
        if (due || !figures_ns_) figures_ns_ = heard_until_ns_;
        if (!due) return;
        ChannelFigures figures{*heard_until_ns_, found.power_unit};
        for (const auto& each : found.channels)
            figures.channels.push_back({each.power_db, each.occupancy, each.duty_cycle});
        quarantine_.push({run_, std::move(figures)}, suspect_.any_unchecked());
    }

    const std::shared_ptr<Writer> writer_;
    const std::string path_;
    const std::shared_ptr<const Run> run_;
    const Layout constants_;

    std::mutex mutex_;
    IntervalJoiner joiner_;
    Quarantine<Writer, Record> quarantine_{writer_};
    std::shared_ptr<const Layout> layout_;
    std::optional<std::int64_t> heard_until_ns_, figures_ns_;
    SuspectTimes suspect_;
};

}  // namespace

std::unique_ptr<Sink> make_recorder(std::shared_ptr<Writer> writer, const Settings& settings,
                                    const Identity& identity, const RunOutline& run) {
    return std::make_unique<Recorder>(std::move(writer), settings, identity, run);
}

double row_period_s(const Settings& settings, const RunOutline& run) {
    return std::max(std::ceil(settings.interval_s / run.period_s - 1e-6), 1.0) * run.period_s;
}

}  // namespace spectrad::history
