#include "analysis/dc_remover.h"

#include <cmath>
#include <random>
#include <thread>

#include "analysis/piece_sums.h"
#include "analysis/rig.h"
#include "sources/stored_sample.h"
#include "support/catch.h"

using namespace spectrad;
using namespace spectrad::test;

namespace {

/// The offset of each frame at full scale 1, from batches of seeded lengths.
Signal offsets_found(const Job& job, const Signal& signal, std::uint32_t seed = 0) {
    const auto samples = encode(signal, job.format);
    const std::size_t frames = (signal.size() - job.size) / job.hop + 1;
    std::minstd_rand random{seed};
    DcRemover remover{job, false};
    Signal found;
    for (auto batch = DcRemover::frames_to_measure(job) + seed; found.size() < frames;
         batch = 1 + random() % job.slot_frames) {
        batch = std::min<std::size_t>(batch, frames - found.size());
        const auto* first = &samples[found.size() * job.hop * bytes_per_sample(job.format)];
        for (const auto [i, q] : remover.find(first, batch, 0))
            found.push_back(std::complex<double>{i, q} / full_scale(job.format));
    }
    return found;
}

Signal plus(Signal signal, std::complex<double> offset) {
    for (auto& sample : signal) sample += offset;
    return signal;
}

}  // namespace

TEST_CASE("the offsets do not depend on the lengths of the batches", "[dc]") {
    const auto format = GENERATE(from_range(sample_format_names)).value;
    const std::uint32_t size = GENERATE(16, 250, 1024);
    const Job job{.format = format, .size = size, .hop = size * 2 / 3};
    const auto signal = plus(seeded_signal(job.samples_in(100), 1), {0.05, -0.02});
    CHECK(offsets_found(job, signal, 0) == offsets_found(job, signal, 9));
}

TEST_CASE("an offset is found to the ends of each format, from the first frame", "[dc]") {
    const auto format = GENERATE(from_range(sample_format_names)).value;
    const Job job{.format = format, .size = 8192, .hop = 4096};
    const auto signal = decode(encode(Signal(job.samples_in(10), {1, -1}), format), format);
    for (const auto offset : offsets_found(job, signal)) CHECK(std::abs(offset - signal[0]) < 3e-7);
}

TEST_CASE("a strong tone leaves no spike at DC", "[dc]") {
    const Job job{.format = SampleFormat::cf32, .size = 512, .hop = 256};
    const auto [bins, most_dbc] = GENERATE(table<double, double>(
        {{3, -70}, {10.01, -88}, {15.9, -100}, {16.05, -100}, {32.05, -100}, {100.3, -100}}));
    const auto found = offsets_found(job, plus(tone(job.samples_in(600), bins / job.size, 1), 0.1));
    CAPTURE(bins);
    CHECK(20 * std::log10(std::abs(found[8] - 0.1)) < -40 - 20 * std::log10(bins));
    CHECK(20 * std::log10(std::abs(found.back() - 0.1)) < most_dbc);
}

TEST_CASE("the notch is a hundredth of a bin wide", "[dc]") {
    const Job job{.format = SampleFormat::cf32, .size = 64, .hop = 64};
    const auto [bins, wanted_db] =
        GENERATE(table<double, double>({{0.005, -3}, {-0.005, -3}, {0.05, 0}, {0.3, 0}}));
    const auto signal = tone(job.samples_in(400), bins / job.size, 0.5);
    const auto left = signal[signal.size() - job.size / 2] - offsets_found(job, signal).back();
    CAPTURE(bins);
    CHECK(20 * std::log10(std::abs(left) / 0.5) == Approx(wanted_db).margin(0.15));
}

TEST_CASE("a click in whole numbers moves no offset", "[dc]") {
    const Job job{.format = SampleFormat::cs16, .size = 2048, .hop = 1024};
    auto signal = plus(tone(job.samples_in(40), 0.1234, 3e-4), 0.01);
    const auto clean = offsets_found(job, signal);
    signal[GENERATE(4000, 20'000)] = {1, -1};
    const auto spoilt = offsets_found(job, signal);
    for (std::size_t n = 0; n < clean.size(); ++n) CHECK(std::abs(spoilt[n] - clean[n]) < 3e-7);
}

TEST_CASE("DC removal gives the same spectra from a source that trickles", "[dc]") {
    const StreamInfo stream{.format = SampleFormat::cu8, .sample_rate_hz = 1e6};
    const auto bytes = encode(plus(seeded_signal(2000, 1), 0.1), stream.format);
    const PipelineSettings settings{
        .conditioning = {.remove_dc = true}, .fft = {.size = 256}, .spectrum = {.average = 1}};
    Record at_once, trickled;
    run_pipeline(settings,
                 {Pace::unpaced, stream, in_random_reads(bytes, stream.format, 99'999, 1)},
                 cpu_engine(), at_once);
    const auto slowly = [read = in_random_reads(bytes, stream.format, 300, 1)](auto into) {
        std::this_thread::sleep_for(std::chrono::milliseconds{6});
        return read(into);
    };
    run_pipeline(settings, {Pace::unpaced, stream, slowly}, cpu_engine(), trickled);
    REQUIRE(at_once.spectra.size() == 14);
    for (std::size_t n = 0; n < 14; ++n) CHECK(trickled.spectra.at(n).db == at_once.spectra[n].db);
}

TEST_CASE("a piece's sums are exact at any length, and at full scale", "[dc]") {
    const auto format = GENERATE(from_range(sample_format_names)).value;
    std::minstd_rand random{1};
    with_stored_type(format, [&]<class Stored>(Stored) {
        using Limits = std::numeric_limits<std::conditional_t<sizeof(Stored) == 4, char, Stored>>;
        for (std::uint32_t count = 0; count < 3 * (PieceSums::most_samples + 1); ++count) {
            std::vector<Stored> values(2 * (count / 3));
            for (auto& value : values)
                value = count % 3 == 0   ? Limits::max()
                        : count % 3 == 1 ? Limits::min()
                                         : static_cast<decltype(Limits::max())>(random());
            PieceSums wanted;
            for (std::size_t n = 0; n < count / 3; ++n) {
                const std::complex<double> sample(values[2 * n], values[2 * n + 1]);
                wanted = {wanted.sum + sample, wanted.moment + sample * static_cast<double>(n)};
            }
            const auto found =
                PieceSums::of<Stored>(std::as_bytes(std::span{values}).data(), count / 3);
            REQUIRE(found.sum == wanted.sum);
            REQUIRE(found.moment == wanted.moment);
        }
    });
}
