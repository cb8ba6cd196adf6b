#include "core/settings/parsed.h"
#include "sinks/history/recorder.h"

namespace spectrad {
namespace history {
namespace {

class HistoryOutput final : public Output {
public:
    HistoryOutput(Settings settings, config::Origin origin)
        : Output{"a history", settings.path, std::move(origin)}, settings_{std::move(settings)} {}

    static const Settings& settings_of(const Output& output) {
        return dynamic_cast<const HistoryOutput&>(output).settings_;
    }

    std::vector<std::string> check(const RunOutline& run) const override {
        const auto least = least_file_bytes(run.result_bytes() / sizeof(float));
        if (settings_.most_bytes >= least) return {};
        throw origin().error(
            fmt::format("a history of these spectra needs a 'max_size' of at least {} MB",
                        (least - 1) / 1'000'000 + 1));
    }

    std::string description(const RunOutline& run, const Uses&) const override {
        return fmt::format("{}, history of a row every {}, within {} dB, keeping {}",
                           settings_.path, format_duration(row_period_s(settings_, run)),
                           settings_.precision_db, format_bytes(settings_.most_bytes));
    }

    /// A batch, and the rows that are being joined: in the sink, in the queue and in the file.
    std::uint64_t memory_bytes(const RunOutline& run) const override {
        return 2 * Writer::batch_bytes + 12 * run.result_bytes();
    }

    bool has_same_sink(const Output& other, const RunOutline&) const override {
        return settings_of(other) == settings_;
    }

    std::unique_ptr<Destination> open(const Uses&, bool) const override;

private:
    const Settings settings_;
};

class HistoryDestination final : public Destination {
public:
    explicit HistoryDestination(const Settings& settings) : writer_{Writer::start(settings)} {}
    ~HistoryDestination() override { writer_->finish(); }

    void await_open() { writer_->await_open(); }

    std::unique_ptr<Sink> tap(const Use& use, const Identity& identity) override {
        const auto& settings = HistoryOutput::settings_of(*use.output);
        log::info("{}: writing {}", identity.pipeline, use.output->description(use.run, {}));
        writer_->configure(settings, use.run.waits);
        return make_recorder(writer_, settings, identity, use.run);
    }

    void retire() override { writer_->finish(); }
    void await_end() override { writer_->await_end(); }
    /// What is queued can go while the pipeline stops, which leaves less for the last moment.
    void hurry() override { writer_->hurry(); }
    bool has_ended() const override { return writer_->status().ended; }
    std::uint64_t records_lost(bool at_exit) const override {
        const auto now = writer_->status();
        return now.dropped + (at_exit ? now.queued : 0);
    }

private:
    const std::shared_ptr<Writer> writer_;
};

std::unique_ptr<Destination> HistoryOutput::open(const Uses&, bool) const {
    const auto refusal = fmt::format("cannot keep a history in {}: ", settings_.path);
    try {
        auto destination = std::make_unique<HistoryDestination>(settings_);
        destination->await_open();
        return destination;
    } catch (const InputError& error) {
        throw InputError{refusal + error.what() + "; it is left as it is"};
    } catch (const std::system_error& error) {
        throw std::runtime_error{refusal + error.what() + advice_on_folders()};
    } catch (const std::exception& error) {
        throw std::runtime_error{refusal + error.what()};
    }
}

std::shared_ptr<const Output> read_history(const config::Section& section,
                                           const OutputContext& context) {
    const auto path = section.require("path");
    if (path.text() == "-")
        throw path.error("must name a file; a history cannot go to standard output");
    Settings settings{.path = context.file_at(path)};
    if (const auto value = section.find("interval"))
        settings.interval_s = value->quantity(Quantity::duration, 0.01, 86'400);
    if (const auto value = section.find("precision"))
        settings.precision_db = value->quantity(Quantity::decibels, 0.005, 1);
    if (const auto value = section.find("max_size"))
        settings.most_bytes = config::parsed(*value, parse_size);
    if (const auto value = section.find("sync_every"))
        settings.sync_every_s = value->quantity(Quantity::duration, 0, 86'400);
    return std::make_shared<HistoryOutput>(std::move(settings), path.origin());
}

}  // namespace
}  // namespace history

OutputKind history_output_kind() {
    return {"history",
            {"to an output of type 'history'",
             {"path", "interval", "precision", "max_size", "sync_every"}},
            history::read_history};
}

}  // namespace spectrad
