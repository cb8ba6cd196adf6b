#include "engine/cpu/cpu_engine.h"

#include <malloc.h>

#include <cmath>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <random>
#include <thread>

#include "core/errors.h"
#include "support/allocation_counter.h"
#include "support/catch.h"
#include "support/engine_check.h"

using namespace spectrad;
using namespace spectrad::test;

namespace {

#if defined(__x86_64__)
constexpr bool thorough = true;
#else
constexpr bool thorough = false;  // An emulator or a board takes a sample of the sizes.
#endif

InstructionSet any_instruction_set() { return GENERATE(from_range(available_instruction_sets())); }

void check_none(const std::string& fault) {
    INFO(fault);
    CHECK(fault.empty());
}

void check_against_oracle(const CpuSettings& settings, const Job& job, std::uint32_t frames) {
    CAPTURE(name_in(instruction_set_names, settings.instruction_set), describe(job));
    CAPTURE(settings.threads.value_or(0));
    check_none(engine_fault(*make_cpu_engine(settings, job), frames, job.size + frames));
}

void check_size(std::uint32_t size, std::uint32_t frames) {
    const auto job = seeded_job(size, size);
    const auto samples = encode(seeded_signal(job.samples_in(frames), size), job.format);
    const auto exact = exact_spectra(job, decode(samples, job.format));
    for (const auto set : available_instruction_sets()) {
        CAPTURE(name_in(instruction_set_names, set), describe(job));
        const auto got = run_engine(*make_cpu_engine({set, 1}, job), samples, size);
        REQUIRE(got.size() == exact.size());
        for (std::size_t j = 0; j < got.size(); ++j) check_none(accuracy_fault(got[j], exact[j]));
    }
}

Job float_job(std::uint32_t size, std::uint64_t average) {
    Job job{.format = SampleFormat::cf32, .size = size, .hop = size, .average = average};
    job.with_max = job.with_min = true;
    job.slot_frames = 3;
    return job;
}

struct CountingSink : ResultSink {
    void add(const Partial& partial) override {
        frames += partial.frames;
        ++partials;
    }
    std::uint64_t frames = 0, partials = 0;
};

/// Runs full slots of whatever they hold, and closes the stream.
CountingSink run_batches(Engine& engine, std::uint32_t batches) {
    const Job& job = engine.job();
    CountingSink sink;
    for (std::uint32_t n = 0; n < batches; ++n) {
        const auto lead = job.average - std::uint64_t{n} * job.slot_frames % job.average;
        engine.submit(n % job.slot_count, {job.slot_frames, lead, n + 1 == batches});
        if (engine.collect(n % job.slot_count, sink) != BatchOutcome::done) break;
    }
    return sink;
}

/// How often the helper threads have gone to sleep, which they do once after each waking.
long helper_sleeps() {
    long sleeps = 0;
    for (const auto& task : std::filesystem::directory_iterator{"/proc/self/task"}) {
        std::ifstream status{task.path() / "status"};
        std::string word;
        if (!(status >> word >> word) || word != "fft-helper") continue;
        while (status >> word)
            if (word == "voluntary_ctxt_switches:" && status >> word) sleeps += std::stol(word);
    }
    return sleeps;
}

}  // namespace

TEST_CASE("the processor's vector instructions are found, and named in the status") {
    const auto engine = make_cpu_engine({}, Job{});
#if defined(__x86_64__)
    const bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    const bool has_avx512 =
        __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq");
    CHECK(engine->status().backend == (has_avx512 ? "avx512" : has_avx2 ? "avx2" : "plain"));
    CHECK_THROWS_WITH(make_cpu_engine({InstructionSet::neon}, Job{}), contains_text("neon"));
#elif defined(__arm__) || defined(__aarch64__)
    CHECK(engine->status().backend == "neon");
    CHECK_THROWS_AS(make_cpu_engine({InstructionSet::avx2}, Job{}), InputError);
#endif
    CHECK(make_cpu_engine({InstructionSet::plain}, Job{})->status().backend == "plain");
}

TEST_CASE("small sizes match the oracle") {
    for (std::uint32_t size = 16; size <= 512; ++size)
        if (thorough || is_fast_size(size) || size % 16 == 1) check_size(size, 5);
}

TEST_CASE("a seeded sample of larger sizes matches the oracle") {
    std::mt19937 random{4};
    for (int n = 0; n < (thorough ? 60 : 6); ++n) {
        const std::uint32_t size = 513 + random() % (n % 2 ? 4000 : 30'000);
        check_size(n % 6 == 1 ? size : nearest_fast_sizes(size).second, 2);
    }
    for (const std::uint32_t size : {1000, 1021, 1024, 1920, 2048, 2187, 2197, 2400, 4096, 16'384})
        check_size(size, 3);
}

TEST_CASE("the largest sizes match the oracle", "[.full]") {
    for (const std::uint32_t size : {65'536, 65'537, 220'000}) check_size(size, 2);
    check_size(largest_fft_size, 1);
    if (thorough)
        for (const std::uint32_t size : {371'293, 531'441, 1'048'573, 1'048'575})
            check_size(size, 1);
}

TEST_CASE("seeded formats, windows, overlaps, traces, averages and threads match the oracle") {
    const auto set = any_instruction_set();
    for (std::uint32_t seed = 0; seed < (thorough ? 120 : 24); ++seed)
        check_against_oracle({set, 1 + seed % 5}, seeded_job(16U << (seed % 7), seed), 45);
}

TEST_CASE("every format matches the oracle, with rows that are whole, short or padded") {
    const auto set = any_instruction_set();
    for (const auto& format : sample_format_names) {
        for (const std::uint32_t size : {16, 22, 27, 32, 49, 64, 72, 125, 200, 256, 512}) {
            const Job job{.format = format.value, .size = size, .hop = size - 3, .average = 2};
            check_against_oracle({set, 1}, job, 3);
        }
    }
}

TEST_CASE("offsets and shifts match the oracle in every format, at any kind of size") {
    const auto set = any_instruction_set();
    for (const auto& format : sample_format_names) {
        for (const std::uint32_t size : {16, 27, 67, 72, 125, 250, 512, 2048}) {
            auto job = seeded_job(size, size);
            job.format = format.value;
            job.with_offsets = size != 72;
            job.with_shift = size != 2048;
            check_against_oracle({set, 1 + size % 2}, job, 6);
        }
    }
}

TEST_CASE("real frames match the oracle, whether or not they share a transform") {
    const auto set = any_instruction_set();
    for (std::uint32_t seed = 0; seed < (thorough ? 60 : 18); ++seed) {
        auto job = seeded_job(std::array{16, 27, 67, 250, 256, 1024}[seed % 6], seed);
        if (job.format == SampleFormat::cu8) job.format = SampleFormat::cs16;
        job.real = true;
        job.with_min = false;
        job.with_max = seed % 5 == 4;
        job.with_offsets = seed % 4 == 1;
        check_against_oracle({set, 1 + seed % 3}, job, 21);
    }
}

TEST_CASE("a NaN in a real frame reaches no frame of another spectrum") {
    Job job{.format = SampleFormat::cf32, .size = 64, .hop = 64, .average = 3, .real = true};
    auto signal = seeded_signal(job.samples_in(9), 1);
    for (auto& sample : signal) sample.imag(0);
    const auto exact = exact_spectra(job, signal);
    signal[GENERATE(3 * 64, 6 * 64 - 1)] = NAN;
    const auto engine = make_cpu_engine({any_instruction_set(), 1}, job);
    const auto got = run_engine(*engine, encode(signal, job.format), 0);
    check_none(accuracy_fault(got.at(0), exact[0]));
    CHECK(std::isnan(got.at(1).mean[5]));
    check_none(accuracy_fault(got.at(2), exact[2]));
}

TEST_CASE("a shift leaves no spur above -120 dBc") {
    auto job = float_job(GENERATE(16, 1000, 1021, 16'384), 1);
    job.window.kind = WindowKind::rectangular;
    job.with_shift = true;
    const float shift = GENERATE(-0.5F, 0.3F);
    const auto samples = encode(tone(job.size, (5.0 - shift) / job.size, 1), job.format);
    auto power = run_engine(*make_cpu_engine({}, job), samples, 0, {{}, shift}).at(0).mean;
    CHECK(std::exchange(power[5], 0) == Approx(1).epsilon(1e-5));
    CHECK(*std::max_element(power.begin(), power.end()) < 1e-12);
}

TEST_CASE("an average of more frames than a partial holds is right on any number of threads") {
    const unsigned threads = GENERATE(1, 3);
    Job job{.size = 16, .hop = 1, .with_max = true, .with_min = true, .average = 9000};
    job.slot_frames = GENERATE(700, 10'000);
    check_against_oracle({InstructionSet::best, threads}, job, 19'000);
}

TEST_CASE("a spectrum that spans batches is put in order and delivered once") {
    const Job job{.size = 256, .hop = 256, .average = 40, .slot_frames = 4};
    const auto sink =
        run_batches(*make_cpu_engine({InstructionSet::best, GENERATE(1U, 3U)}, job), 25);
    CHECK(sink.frames == 100);
    CHECK(sink.partials == 3);
}

TEST_CASE("rounding spurs stay below -120 dBc") {
    const auto set = any_instruction_set();
    const std::uint32_t size = GENERATE(16, 17, 143, 1000, 2048, 4099, 15'015);
    auto job = float_job(size, 1);
    job.window.kind = WindowKind::rectangular;
    for (const std::uint32_t bin : {1U, size / 3, size - 5}) {
        const auto samples = encode(tone(size, static_cast<double>(bin) / size, 1), job.format);
        auto power = run_engine(*make_cpu_engine({set, 1}, job), samples, 0).at(0).mean;
        CAPTURE(size, bin);
        CHECK(std::exchange(power[bin], 0) == Approx(1).epsilon(1e-5));
        CHECK(*std::max_element(power.begin(), power.end()) < 1e-12);
    }
}

TEST_CASE("a NaN or infinite sample reaches its own spectrum and no other") {
    const CpuSettings settings{any_instruction_set(), GENERATE(1U, 2U)};
    // Rows of 105 do not fill their vectors, so the spare lanes read into the next frame.
    const auto job = float_job(GENERATE(64, 105, 67), 2);
    const auto clean = encode(seeded_signal(job.samples_in(6), 1), job.format);
    const auto exact = exact_spectra(job, decode(clean, job.format));
    for (const float bad : {NAN, INFINITY, -INFINITY}) {
        for (const std::size_t sample : {2 * job.size, 3 * job.size + 7, 4 * job.size - 1}) {
            auto samples = clean;
            std::memcpy(&samples[sample * 8 + sample % 2 * 4], &bad, sizeof bad);
            const auto got = run_engine(*make_cpu_engine(settings, job), samples, sample);
            CAPTURE(job.size, bad, sample);
            check_none(accuracy_fault(got.at(0), exact[0]));
            CHECK(std::ranges::none_of(got.at(1).mean, [](double x) { return std::isfinite(x); }));
            check_none(accuracy_fault(got.at(2), exact[2]));
        }
    }
}

TEST_CASE("denormals are flushed inside the engine, and only there") {
    const auto job = float_job(64, 1);
    // The power of this tone, 1e-40, is a denormal.
    const auto samples = encode(tone(64, 0.25, 1e-20), job.format);
    const auto got = run_engine(*make_cpu_engine({any_instruction_set(), 1}, job), samples, 0);
    CHECK(got.at(0).mean == std::vector<double>(64));
    const volatile float tiny = 1e-20F;
    CHECK(tiny * tiny > 0);
}

TEST_CASE("the engine allocates nothing after construction") {
    const CpuSettings settings{any_instruction_set(), GENERATE(1U, 3U)};
    const auto engine = make_cpu_engine(settings, float_job(GENERATE(256, 257), GENERATE(1, 7)));
    const auto before = allocations();
    const auto sink = run_batches(*engine, 10);
    const auto after = allocations();
    CHECK(after == before);
    CHECK(sink.frames == 30);
}

TEST_CASE("helpers sleep through a light paced load, and join a heavy one") {
    Job job{.size = 1024, .hop = 1024, .average = 8, .slot_frames = 64};
    const auto wakings = [&](double rate_hz, std::uint32_t rounds) {
        job.paced_rate_hz = rate_hz;
        const auto engine = make_cpu_engine({}, job);
        long count = 0;
        for (std::uint32_t n = 0; n < rounds && count < 40; ++n, count = helper_sleeps())
            run_batches(*engine, 2);
        return count;
    };
    // Starting up takes each helper a few sleeps.
    CHECK(wakings(100, 30) < 40);
    cpu_set_t allowed;
    REQUIRE(sched_getaffinity(0, sizeof allowed, &allowed) == 0);
    CHECK((wakings(1e12, CPU_COUNT(&allowed) > 1 ? 1'000'000 : 1) >= 40) ==
          (CPU_COUNT(&allowed) > 1));
}

TEST_CASE("helpers go to sleep when an unpaced source turns out to be slow") {
    const auto engine =
        make_cpu_engine({}, {.size = 16, .hop = 16, .average = 1, .slot_frames = 8});
    const auto trickle = [&](int rounds) {
        for (int n = 0; n < rounds; ++n) {
            std::this_thread::sleep_for(std::chrono::milliseconds{100});
            run_batches(*engine, 2);
        }
        return helper_sleeps();
    };
    const long settled = trickle(8);
    CHECK(trickle(6) == settled);
}

#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)  // They replace malloc.
TEST_CASE("the memory estimate is close to what the engine holds") {
    const CpuSettings settings{any_instruction_set(), GENERATE(1U, 4U)};
    const auto job = float_job(GENERATE(8192, 15'015, 10'007), 5);
    const auto heap = [] { return static_cast<double>(mallinfo2().uordblks + mallinfo2().hblkhd); };
    const double before = heap();
    const auto engine = make_cpu_engine(settings, job);
    const double held = heap() - before;
    const auto estimate = static_cast<double>(cpu_engine_bytes(settings, job));
    CAPTURE(job.size);
    CHECK(held < estimate * 1.05);
    CHECK(held > estimate * 0.75);
}
#endif

TEST_CASE("the memory estimate does not wrap at 32 bits") {
    auto job = float_job(largest_fft_size, 1);
    job.slot_frames = 1024;
    CHECK(cpu_engine_bytes({InstructionSet::best, 1}, job) > (std::uint64_t{24} << 30));
}

TEST_CASE("fast sizes have no prime factor above 13") {
    CHECK(is_fast_size(220'000));
    CHECK(is_fast_size(30'030));
    CHECK_FALSE(is_fast_size(17));
    CHECK(nearest_fast_sizes(1021) == std::pair<std::uint32_t, std::uint32_t>{1014, 1024});
    CHECK(nearest_fast_sizes(17) == std::pair<std::uint32_t, std::uint32_t>{16, 18});
    CHECK(nearest_fast_sizes(1'048'573).second == largest_fft_size);
}
