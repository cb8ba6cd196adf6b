#include <future>

#include "analysis/rig.h"
#include "core/decibels.h"
#include "core/memory_limit.h"
#include "engine/cpu/cpu_engine.h"
#include "support/allocation_counter.h"
#include "support/catch.h"
#include "support/engine_check.h"
#include "support/temporary_folder.h"

using namespace spectrad;
using namespace spectrad::test;
using namespace std::chrono_literals;
using Ending = Analysis::Ending;

namespace {

PipelineSettings settings_for(const Job& job) {
    return {.name = "test",
            .fft = {.size = job.size,
                    .window = job.window,
                    .overlap = (job.size - job.hop + 0.5) / job.size},
            .spectrum = {.average = job.average, .traces = {Trace::mean, Trace::max, Trace::min}}};
}

/// Linear power, DC first.
std::vector<double> powers_of(const std::vector<float>& db) {
    std::vector<double> powers(db.size());
    for (std::size_t k = 0; k < db.size(); ++k)
        powers[k] = std::pow(10.0, db[(k + db.size() / 2) % db.size()] / 10.0);
    return powers;
}

/// The traces of spectrum `j`, under settings_for().
Powers powers_in(const Record& record, std::size_t j) {
    const auto* traces = &record.spectra.at(3 * j);
    return {traces->frames, powers_of(traces[0].db), powers_of(traces[1].db),
            powers_of(traces[2].db)};
}

/// Silence, in reads that fill all the room they are given.
ScriptedSource full_reads(std::function<bool()> before_read) {
    return {Pace::unpaced,
            {.format = SampleFormat::cs8, .sample_rate_hz = 1e6},
            [more = std::move(before_read)](std::span<std::byte> into) -> ReadResult {
                if (!more()) return {ReadStatus::end_of_stream};
                std::ranges::fill(into, std::byte{});
                return {ReadStatus::ok, into.size() / 2};
            }};
}

/// Makes the slots short, so that a short signal fills many.
EngineMaker with_slots_of(std::uint32_t frames, EngineMaker make_engine) {
    return [frames, make = std::move(make_engine)](Job job, const std::stop_token& stop) {
        job.slot_frames = frames;
        job.paced_rate_hz = 1;
        return make(job, stop);
    };
}

}  // namespace

TEST_CASE("spectra match the oracle whatever the lengths of reads and slots") {
    const std::uint32_t seed = GENERATE(range(0, 24));
    const auto job = seeded_job(16U << (seed % 6), seed);
    const std::size_t length = job.samples_in(70) + seed * 37 % job.hop;
    const auto samples = encode(seeded_signal(length, seed), job.format);
    const auto exact = exact_spectra(job, decode(samples, job.format));

    for (const auto instruction_set : available_instruction_sets()) {
        CAPTURE(describe(job), name_in(instruction_set_names, instruction_set));
        Record record;
        const StreamInfo stream{.format = job.format, .sample_rate_hz = 1e6, .start_time_ns = 5};
        const auto reads = in_random_reads(samples, job.format, seed % 2 ? 7 : 5000, seed);
        REQUIRE(run_pipeline(settings_for(job), {Pace::unpaced, stream, reads},
                             with_slots_of(job.slot_frames, cpu_engine(instruction_set)),
                             record) == Ending::finished);

        REQUIRE(record.spectra.size() == 3 * exact.size());
        for (std::size_t j = 0; j < exact.size(); ++j) {
            const auto& spectrum = record.spectra[3 * j];
            CHECK(accuracy_fault(powers_in(record, j), exact[j]).empty());
            CHECK(spectrum.sequence == j);
            CHECK(spectrum.first_sample == j * job.average * job.hop);
            CHECK(spectrum.time_ns == 5 + 1000 * static_cast<std::int64_t>(spectrum.first_sample));
        }
        const auto& last = record.statuses.back();
        CHECK(last.state == State::finished);
        CHECK(last.samples_used == job.samples_in(70));
        CHECK(last.samples_discarded == length - job.samples_in(70));
    }
}

TEST_CASE("one slot is filled while another is computed") {
    // Each side waits inside its call for the other, which a serial pipeline could not survive.
    std::promise<void> computing, filled_meanwhile;
    int reads = 0, batches = 0;
    bool read_saw_compute = false, compute_saw_read = false;
    const auto source = full_reads([&] {
        if (++reads == 2) {
            read_saw_compute = computing.get_future().wait_for(60s) == std::future_status::ready;
            filled_meanwhile.set_value();
        }
        return reads < 4;
    });
    const auto engine = meddled_engine([&] {
        if (++batches == 1) {
            computing.set_value();
            compute_saw_read =
                filled_meanwhile.get_future().wait_for(60s) == std::future_status::ready;
        }
        return true;
    });
    Record record;
    CHECK(run_pipeline({}, source, with_slots_of(4, engine), record) == Ending::finished);
    CHECK(read_saw_compute);
    CHECK(compute_saw_read);
}

TEST_CASE("capture, the engine and the averaging allocate nothing after the start") {
    auto settings = settings_for({.size = 256, .hop = 100, .average = 7});
    settings.conditioning.remove_dc = GENERATE(false, true);
    const auto instruction_set = GENERATE(from_range(available_instruction_sets()));
    std::uint64_t at_first_read = 0, at_last_read = 0;
    int reads = 0;
    std::atomic<int> spectra = 0;
    Record record;
    record.on_spectra = [&](const Spectra&) { ++spectra; };
    const auto source = full_reads([&] {
        (reads++ == 0 ? at_first_read : at_last_read) = allocations();
        return spectra < 150;
    });
    run_pipeline(settings, source, with_slots_of(5, cpu_engine(instruction_set)), record);
    CHECK(spectra >= 150);
    CHECK(at_first_read > 0);
    CHECK(at_last_read == at_first_read);
}

TEST_CASE("a gap or a retune closes the spectrum, and frames restart after it") {
    const Job job{.format = SampleFormat::cf32, .size = 64, .hop = 32, .average = 10};
    const auto first = encode(seeded_signal(job.samples_in(13) + 5, 1), job.format);
    const auto second = encode(seeded_signal(job.samples_in(4), 2), job.format);
    const auto between = GENERATE(ReadStatus::gap, ReadStatus::changed);
    const std::uint64_t lost = between == ReadStatus::gap ? 1000 : 0;

    auto source = std::make_unique<ScriptedSource>(
        Pace::unpaced, StreamInfo{.format = job.format, .sample_rate_hz = 1e6, .center_hz = 1e8},
        nullptr);
    source->on_read = [&, &stream = source->stream, broken = false,
                       reads = in_random_reads(first, job.format, 50, 1)](auto into) mutable {
        const auto result = reads(into);
        if (result.status != ReadStatus::end_of_stream || std::exchange(broken, true))
            return result;
        reads = in_random_reads(second, job.format, 50, 2);
        if (between == ReadStatus::changed) stream.center_hz = 2e8;
        return ReadResult{between, lost};
    };
    Record record;
    make_analysis(settings_for(job), std::move(source), cpu_engine(), record)->run();

    REQUIRE(record.spectra.size() == 9);
    CHECK(accuracy_fault(powers_in(record, 1), exact_spectra(job, decode(first, job.format))[1])
              .empty());
    CHECK(accuracy_fault(powers_in(record, 2), exact_spectra(job, decode(second, job.format))[0])
              .empty());
    CHECK(record.spectra[3].axis.center_hz == 1e8);
    const auto& after = record.spectra[6];
    CHECK(after.first_sample == job.samples_in(13) + 5 + lost);
    CHECK(after.lost_samples == lost);
    CHECK(after.axis.center_hz == (lost ? 1e8 : 2e8));
    CHECK(record.statuses.back().samples_discarded == 5);
}

TEST_CASE("a batch that the engine loses is counted exactly, and spoils no spectrum") {
    const Job job{.format = SampleFormat::cs8, .size = 64, .hop = 16, .average = 6};
    int reads = 0, batches = 0;
    Record record;
    run_pipeline(settings_for(job), full_reads([&] { return ++reads <= 4; }),
                 with_slots_of(10, meddled_engine([&] { return ++batches != 2; })), record);

    // Frames 10 to 19 are gone. The spectra on each side are short, and keep their places.
    std::vector<std::array<std::uint64_t, 3>> seen;
    for (const auto& spectrum : record.spectra)
        if (spectrum.trace == Trace::mean)
            seen.push_back(
                {spectrum.first_sample / job.hop, spectrum.frames, spectrum.lost_samples});
    const std::uint64_t lost = std::uint64_t{20} * job.hop - job.samples_in(10);
    CHECK(seen ==
          decltype(seen){{0, 6, 0}, {6, 4, 0}, {20, 4, lost}, {24, 6, 0}, {30, 6, 0}, {36, 4, 0}});
    CHECK(record.statuses.back().samples_lost == lost);
    CHECK(record.statuses.back().samples_used == job.samples_in(40) - lost);
}

TEST_CASE("a failure on either thread ends the pipeline as failed, with its cause") {
    Record record;
    SECTION("the source") {
        const ScriptedSource source{Pace::unpaced, {.sample_rate_hz = 1e6}, [](auto) {
                                        return ReadResult{ReadStatus::failed};
                                    }};
        CHECK(run_pipeline({}, source, cpu_engine(), record) == Ending::failed);
        CHECK(record.statuses.back().reason == "the script says so");
    }
    SECTION("the engine") {
        const auto engine = meddled_engine([]() -> bool { throw std::runtime_error{"on fire"}; });
        CHECK(run_pipeline({}, full_reads([] { return true; }), engine, record) == Ending::failed);
        CHECK(record.statuses.back().reason == "on fire");
    }
    CHECK(record.statuses.back().state == State::failed);
}

TEST_CASE("ten million frames of a full-scale tone average to 0 dB") {
    Averager averager{{.fft_size = 16, .order = BinOrder::centred}};
    const std::vector<float> sum(16, 1000.0F);
    for (int part = 0; part < 10'000; ++part) averager.add({1000, sum});
    CHECK(averager.frames() == 10'000'000);
    REQUIRE(averager.finish());
    CHECK(std::abs(averager.values(Trace::mean)[3]) < 1e-4);
}

TEST_CASE("decibels are right over the whole range of a float, at any length") {
    std::vector<float> powers{0, 1e-42F, 1, std::numeric_limits<float>::max()};
    for (int step = -3000; step < 3801; ++step)
        powers.push_back(std::pow(10.0F, float(step) / 100));
    std::vector<float> db(powers.size());
    REQUIRE(to_decibels(powers, -3, db.data()));
    double worst = 0;
    for (std::size_t k = 0; k < db.size(); ++k)
        worst = std::max(
            worst, std::abs(db[k] - std::max(10 * std::log10(double{powers[k]}) - 3, -200.0)));
    CHECK(worst < 1e-4);

    for (const float spoiled : {NAN, -NAN, INFINITY}) {
        powers.back() = spoiled;
        CHECK_FALSE(to_decibels(powers, 0, db.data()));
    }
}

TEST_CASE("the memory limit is the tightest of those that apply") {
    const TemporaryFolder root;
    root.write("proc/meminfo", "MemTotal: 999999 kB\nMemAvailable: 500000 kB\n");
    root.write("proc/self/cgroup", "0::/system.slice/spectrad.service\n");
    root.write("sys/fs/cgroup/system.slice/spectrad.service/memory.max", "max\n");
    const auto shortage = [&](std::uint64_t all, std::uint64_t more) {
        return memory_shortage({all, 1}, {more, 1}, root.path());
    };
    CHECK(shortage(600'000'000, 600'000'000).value().available == 512'000'000);
    CHECK(shortage(600'000'000, 600'000'000).value().may_pass);
    CHECK_FALSE(shortage(600'000'000, 512'000'000));
    root.write("sys/fs/cgroup/system.slice/memory.max", "1000000\n");
    CHECK(shortage(600'000'000, 600'000'000).value().available == 1'000'000);
    CHECK_FALSE(shortage(1'000'001, 1).value().may_pass);
}
