#include "analysis/rig.h"

#include <random>

#include "engine/cpu/cpu_engine.h"

namespace spectrad::test {
namespace {

class RecordingSink final : public Sink {
public:
    explicit RecordingSink(Record& record) : record_{record} {}

    Delivery publish(const SharedSpectra& spectra) override {
        record_.on_spectra ? record_.on_spectra(*spectra) : record_.keep(*spectra);
        return Delivery::done;
    }
    void publish(const Status& status) override {
        const std::lock_guard lock{record_.mutex};
        record_.statuses.push_back(status);
    }
    void publish(const Event& event) override {
        const std::lock_guard lock{record_.mutex};
        record_.events.push_back(event);
    }

private:
    Record& record_;
};

class MeddledEngine final : public Engine {
public:
    MeddledEngine(const Job& job, std::function<bool()> before_collect)
        : inner_{make_cpu_engine({.threads = 1}, job)},
          before_collect_{std::move(before_collect)} {}

    const Job& job() const noexcept override { return inner_->job(); }
    EngineStatus status() const override { return inner_->status(); }
    std::span<std::byte> slot(std::uint32_t index) noexcept override { return inner_->slot(index); }
    void submit(std::uint32_t index, const Batch& batch) override {
        inner_->submit(index, {.frames = batch.frames, .lead = batch.lead, .closes = true});
    }
    BatchOutcome collect(std::uint32_t index, ResultSink& sink) override {
        if (before_collect_()) return inner_->collect(index, sink);
        struct : ResultSink {
            void add(const Partial&) override {}
        } nowhere;
        std::ignore = inner_->collect(index, nowhere);
        return BatchOutcome::lost;
    }

private:
    std::unique_ptr<Engine> inner_;
    std::function<bool()> before_collect_;
};

}  // namespace

ScriptedSource::Read in_random_reads(const Bytes& samples, SampleFormat format,
                                     std::size_t longest_read, std::uint32_t seed) {
    return [rest = std::span{samples}, width = bytes_per_sample(format), longest_read,
            random = std::minstd_rand{seed + 1}](std::span<std::byte> into) mutable -> ReadResult {
        if (rest.empty()) return {ReadStatus::end_of_stream};
        if (random() % 16 == 0) return {ReadStatus::timeout};
        const auto bytes = std::min<std::size_t>(
            {(1 + random() % longest_read) * width, rest.size(), into.size()});
        std::copy_n(rest.begin(), bytes, into.begin());
        rest = rest.subspan(bytes);
        return {ReadStatus::ok, bytes / width};
    };
}

void Record::keep(const Spectra& whole) {
    const std::lock_guard lock{mutex};
    for (std::size_t index = 0; index < whole.ranges.size(); ++index) {
        const auto& range = whole.ranges[index];
        for (const auto trace : whole.traces) {
            const auto db = range.levels(trace);
            spectra.push_back({static_cast<const Heading&>(whole),
                               trace,
                               range.axis,
                               range.first_sample,
                               index,
                               whole.ranges.size(),
                               {db.begin(), db.end()}});
            spectra.back().sequence += index;
            if (index > 0) spectra.back().lost_samples = 0;
        }
    }
}

Sinks Record::as_sinks() { return {std::make_shared<RecordingSink>(*this)}; }

EngineMaker meddled_engine(std::function<bool()> before_collect) {
    return [hook = std::move(before_collect)](const Job& job, const std::stop_token&) {
        return std::make_unique<MeddledEngine>(job, hook);
    };
}

EngineMaker cpu_engine(InstructionSet instruction_set) {
    return [instruction_set](const Job& job, const std::stop_token&) {
        return make_cpu_engine({.instruction_set = instruction_set, .threads = 1}, job);
    };
}

std::shared_ptr<Analysis> make_analysis(const PipelineSettings& settings,
                                        std::unique_ptr<Source> source,
                                        const EngineMaker& make_engine, Record& record) {
    return Station{settings, std::move(source)}.add(settings, make_engine, record.as_sinks());
}

Analysis::Ending run_pipeline(const PipelineSettings& settings, ScriptedSource source,
                              const EngineMaker& make_engine, Record& record) {
    return make_analysis(settings, std::make_unique<ScriptedSource>(std::move(source)), make_engine,
                         record)
        ->run();
}

}  // namespace spectrad::test
