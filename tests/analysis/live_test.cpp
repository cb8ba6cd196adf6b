#include <future>
#include <map>
#include <random>
#include <thread>

#include "analysis/stepped.h"
#include "support/catch.h"

using namespace spectrad;
using namespace spectrad::test;
using namespace std::chrono_literals;

namespace {

enum class Loss { counted, flagged };

/// A radio with a wrong crystal, whose 55 ms bursts come late or, one time in fifty, not at all.
/// Its rate is low so that a day is few samples; the clock sees only positions and times.
class DriftingRadio {
public:
    static constexpr double nominal_rate_hz = 200;

    DriftingRadio(SimulatedClocks& clocks, double ppm, Loss loss)
        : clocks_{clocks}, rate_hz_{nominal_rate_hz * (1 + ppm * 1e-6)}, loss_{loss} {}

    ReadResult read(std::span<std::byte> into) {
        if (waiting_ == 0) {
            made_ += burst;
            // Nothing could tell the time of samples between two uncounted gaps in one backlog.
            const bool in_backlog = taken_ns(made_ - burst) + 10 * millisecond < clocks_.now_ns;
            if (random_() % 50 == 0 && given_ > 0 && !in_backlog) {
                ++gaps;
                return {ReadStatus::gap, loss_ == Loss::counted ? burst : 0};
            }
            // A few milliseconds late as a rule, and now and then held up for long.
            const auto delay_ns = random_() % (random_() % 1000 == 0 ? 300 : 5) * millisecond;
            clocks_.now_ns = std::max<std::int64_t>(clocks_.now_ns, taken_ns(made_) + delay_ns);
            waiting_ = burst;
        }
        const auto count = std::min<std::uint64_t>(waiting_, into.size() / 2);
        last_read_first = made_ - waiting_;
        waiting_ -= count;
        given_ += count;
        return {ReadStatus::ok, count};
    }

    /// When that sample was really taken, on the steady clock.
    std::int64_t taken_ns(std::uint64_t sample) const {
        return second + duration_ns(sample, rate_hz_);
    }

    std::uint64_t gaps = 0, last_read_first = 0;

private:
    static constexpr std::uint64_t burst = 11;
    SimulatedClocks& clocks_;
    double rate_hz_;
    Loss loss_;
    std::minstd_rand random_;
    std::uint64_t made_ = 0, given_ = 0, waiting_ = 0;
};

void check_simulated_time(std::int64_t span_ns, double ppm, Loss loss) {
    SimulatedClocks clocks;
    DriftingRadio radio{clocks, ppm, loss};
    ScriptedSource source{Pace::live,
                          {.sample_rate_hz = DriftingRadio::nominal_rate_hz},
                          [&](auto into) { return radio.read(into); }};
    Record record;
    SteppedPipeline pipeline{source, clocks, record};

    // Where a gap's length is only estimated, the stream's position drifts from the radio's count.
    std::map<std::uint64_t, std::int64_t> radio_minus_stream{{0, 0}};
    std::vector<std::int64_t> offsets{clocks.offset_ns};
    std::int64_t worst_ns = 0, previous_ns = 0;
    std::uint64_t backward = 0, flagged = 0, spectra = 0;
    record.on_spectra = [&](const Spectra& spectrum) {
        const auto first_sample = spectrum.ranges.front().first_sample;
        const auto shift = std::prev(radio_minus_stream.upper_bound(first_sample))->second;
        const auto error_ns = spectrum.time_ns - radio.taken_ns(first_sample + shift);
        // A spectrum that was open during a step may be on either side of it.
        const auto before_step = offsets[offsets.size() > 1 ? offsets.size() - 2 : 0];
        const bool step_is_recent = clocks.now_ns % (span_ns / 4) < 2 * second;
        worst_ns =
            std::max(worst_ns, std::min(std::abs(error_ns - offsets.back()),
                                        step_is_recent ? std::abs(error_ns - before_step) : hour));
        backward += spectrum.time_ns <= std::exchange(previous_ns, spectrum.time_ns);
        flagged += spectrum.lost_samples > 0;
        ++spectra;
    };

    const std::array steps{hour, -2 * hour, second / 2};
    const auto& counters = pipeline.reporter.counters();
    while (clocks.now_ns < span_ns) {
        if (clocks.now_ns / (span_ns / 4) == static_cast<std::int64_t>(offsets.size()))
            offsets.push_back(clocks.offset_ns += steps.at(offsets.size() - 1));
        const std::uint64_t position = counters.position, lost = counters.lost, gaps = radio.gaps;
        pipeline.step();
        if (counters.lost > lost && radio.gaps == gaps) {
            const auto resumed = position + (counters.lost - lost);
            radio_minus_stream[resumed] =
                static_cast<std::int64_t>(radio.last_read_first - resumed);
        }
    }
    pipeline.finish();

    CAPTURE(ppm, loss == Loss::counted, radio.gaps);
    CHECK(spectra > static_cast<std::uint64_t>(span_ns / second));
    CHECK(worst_ns < 50 * millisecond);
    CHECK(backward == 1);                  // The one step that went back.
    CHECK(flagged > radio.gaps * 9 / 10);  // Gaps with no frame between them count as one.
    CHECK(flagged <= radio.gaps);
    CHECK(counters.used + counters.lost + counters.discarded == counters.position);
    REQUIRE(record.events.size() == steps.size());
    CHECK(std::get<ClockStep>(record.events[1]).step_s == Approx(-7200));
}

}  // namespace

TEST_CASE("live time stays within 50 ms through drift, bursts, loss and steps of the clock") {
    // Emulation is some thirty times slower.
    const auto span_ns = sizeof(void*) == 4 ? hour / 2 : 24 * hour;
    check_simulated_time(span_ns, 100, Loss::counted);
    check_simulated_time(span_ns, -100, Loss::flagged);
}

TEST_CASE("the clock catches up with loss that nothing reports") {
    StreamClock clock;
    clock.anchor(0, 0, 1e6);
    std::int64_t worst_ns = 0;
    for (std::int64_t burst = 1; burst < 100'000; ++burst) {
        const auto position = static_cast<std::uint64_t>(burst) * 53'900;  // 2% short of 55 ms
        clock.follow(position, burst * 55 * millisecond);
        worst_ns = std::max(worst_ns, std::abs(clock.time_ns(position) - burst * 55 * millisecond));
    }
    CHECK(worst_ns < 30 * millisecond);
}

TEST_CASE("a hole that nothing reports moves time on at once, and a backlog does not") {
    const bool hole = GENERATE(true, false);
    const std::int64_t least_spacing_ns = GENERATE(5, 8) * millisecond;
    CAPTURE(hole, least_spacing_ns);
    SimulatedClocks clocks;
    // Packets of 10 ms, and after the hundredth, 1.5 s of silence. A backlog drains fast or slowly.
    std::int64_t packet = 0;
    const auto taken_ns = [&](std::int64_t n) {
        return second + (n + (hole && n > 100 ? 150 : 0)) * 10 * millisecond;
    };
    std::size_t left = 0;
    ScriptedSource source{Pace::live, {.sample_rate_hz = 12'800}, [&](std::span<std::byte> into) {
                              if (left == 0) {
                                  left = 128;
                                  clocks.now_ns +=
                                      ++packet == 101 ? 1500 * millisecond : least_spacing_ns;
                                  clocks.now_ns = std::max(clocks.now_ns, taken_ns(packet));
                              }
                              const auto count = std::min(left, into.size() / 2);
                              left -= count;
                              return ReadResult{ReadStatus::ok, count};
                          }};
    Record record;
    SteppedPipeline pipeline{source, clocks, record};
    while (packet < 1000) pipeline.step();

    REQUIRE(record.spectra.size() > 980);
    std::int64_t worst_ns = 0;
    for (const auto& spectrum : record.spectra) {
        const auto exact_ns =
            taken_ns(static_cast<std::int64_t>(spectrum.sequence) + 1) - 10 * millisecond;
        worst_ns = std::max(worst_ns, std::abs(spectrum.time_ns - clocks.offset_ns - exact_ns));
    }
    CHECK(worst_ns < 20 * millisecond);
    CHECK(double(pipeline.reporter.counters().lost) == Approx(hole ? 19'200 : 0).margin(10));
}

TEST_CASE("a live source that outruns the engine loses whole slots, and no frame spans the gap") {
    const PipelineSettings settings{.fft = {.size = 64, .window = {WindowKind::rectangular}},
                                    .spectrum = {.average = 1000, .traces = {Trace::max}}};
    const StreamInfo stream{.format = SampleFormat::cf32, .sample_rate_hz = 10'000};
    const auto job = make_plan(settings, stream, Pace::live).job;
    const std::size_t slot = job.samples_in(job.slot_frames);
    // On a bin, and out of step with slots and reads: any splice would smear it.
    const auto samples = encode(tone(slot * job.slot_count * 4, 5.0 / 64, 0.5), stream.format);

    std::promise<void> overrun;
    const auto engine = meddled_engine([released = overrun.get_future().share()] {
        return released.wait_for(60s) == std::future_status::ready;
    });
    std::size_t given = 0;
    const auto reads = in_random_reads(samples, stream.format, 99, 1);
    const ScriptedSource source{Pace::live, stream, [&, released = false](auto into) mutable {
                                    const auto result = reads(into);
                                    given += result.samples;
                                    if (given > 2 * slot * job.slot_count) {
                                        if (!std::exchange(released, true)) overrun.set_value();
                                        std::this_thread::sleep_for(1ms);
                                    }
                                    return result;
                                }};
    Record record;
    REQUIRE(run_pipeline(settings, source, engine, record) == Analysis::Ending::finished);

    const auto& last = record.statuses.back();
    CHECK(last.samples_lost >= slot);
    CHECK(last.samples_used + last.samples_lost + last.samples_discarded == given);
    CHECK(record.spectra.front().frames * job.hop >= 5000);  // The ring held half a second.
    for (const auto& spectrum : record.spectra) {
        CHECK(spectrum.db[32 + 5] == Approx(-6.0206).margin(0.001));
        CHECK(spectrum.db[32 + 6] < -120);
    }
}

TEST_CASE("a source that can wait loses nothing of a burst that is longer than the ring") {
    const bool can_wait = GENERATE(true, false);
    const StreamInfo stream{.sample_rate_hz = 100'000, .can_wait = can_wait};
    const auto job = make_plan({}, stream, Pace::live).job;
    const auto samples = Bytes(std::size_t{3} * job.slot_count * job.slot_bytes());
    // The engine starts once the burst is over, or is being held back.
    std::atomic<int> reads = 0;
    std::atomic<bool> over = false;
    const auto engine = meddled_engine([&, started = false]() mutable {
        for (int seen = -1; !started;
             started = over || (can_wait && std::exchange(seen, reads) == reads))
            std::this_thread::sleep_for(50ms);
        return true;
    });
    const auto burst = in_random_reads(samples, stream.format, 5000, 1);
    Record record;
    run_pipeline({},
                 {Pace::live, stream,
                  [&](auto into) {
                      ++reads;
                      const auto result = burst(into);
                      over = result.status == ReadStatus::end_of_stream;
                      return result;
                  }},
                 engine, record);
    CHECK((record.statuses.back().samples_lost == 0) == can_wait);
    CHECK(record.statuses.back().position == samples.size() / 2);
}

TEST_CASE("a source that can wait is not kept waiting by an engine that has stopped") {
    const StreamInfo stream{.sample_rate_hz = 100'000, .can_wait = true};
    const auto samples = Bytes(600'000);
    std::promise<void> all_read;
    const auto engine = meddled_engine([released = all_read.get_future().share()] {
        return released.wait_for(60s) == std::future_status::ready;
    });
    const auto burst = in_random_reads(samples, stream.format, 5000, 1);
    Record record;
    run_pipeline({},
                 {Pace::live, stream,
                  [&](auto into) {
                      const auto result = burst(into);
                      if (result.status == ReadStatus::end_of_stream) all_read.set_value();
                      return result;
                  }},
                 engine, record);
    CHECK(record.statuses.back().samples_lost > 200'000);
    CHECK(record.statuses.back().samples_used > 40'000);
}
