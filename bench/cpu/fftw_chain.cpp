// The peer: cu8 to float, Hann window, FFTW, power and a mean, with no overlap and no output.
//
// Usage: fftw_chain FILE SIZE AVERAGE WISDOM
// FILE may be '-' for stdin. The plan is measured once, and kept in the file WISDOM.
// Prints one JSON object, whose `cpu_s` leaves out the start and the planning.

#include <fcntl.h>
#include <fftw3.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <ctime>
#include <numbers>
#include <string>
#include <vector>

#include "core/aligned_buffer.h"

#if defined(__arm__) && defined(__ARM_NEON)
/// Under qemu, real time would lead the planner to scalar code. The counting plugin answers this
/// failing call with the instructions so far, and each then passes for a millisecond: long enough
/// that the planner needs no repeats.
extern "C" int gettimeofday(timeval* now, void*) noexcept {
    std::uint64_t instructions = 0;
    syscall(SYS_write, -1003, &instructions, 0);
    timespec real{};
    if (instructions == 0) clock_gettime(CLOCK_REALTIME, &real);
    now->tv_sec = real.tv_sec + instructions / 1000;
    now->tv_usec = real.tv_nsec / 1000 + instructions % 1000 * 1000;
    return 0;
}
#endif

namespace {

#if defined(__arm__) && defined(__ARM_NEON)

// From intrinsics GCC makes these loops half as long again, which would flatter spectrad.

std::size_t window_vectors(const std::uint8_t* from, const float* weights, float* to,
                           std::size_t count) {
    auto left = count / 16;
    asm volatile(R"(
        vmov.i16 d0, #255
    1:  vld1.8 {q1}, [%[from]]!
        vshll.u8 q2, d2, #1;        vshll.u8 q3, d3, #1
        vld1.32 {q12, q13}, [%[weights]]!
        vld1.32 {q14, q15}, [%[weights]]!
        vsubl.s16 q8, d4, d0;       vsubl.s16 q9, d5, d0
        vsubl.s16 q10, d6, d0;      vsubl.s16 q11, d7, d0
        vcvt.f32.s32 q8, q8, #1;    vcvt.f32.s32 q9, q9, #1
        vcvt.f32.s32 q10, q10, #1;  vcvt.f32.s32 q11, q11, #1
        vmul.f32 q8, q8, q12;       vmul.f32 q9, q9, q13
        vmul.f32 q10, q10, q14;     vmul.f32 q11, q11, q15
        vst1.32 {q8, q9}, [%[to]]!
        vst1.32 {q10, q11}, [%[to]]!
        subs %[left], #1
        bne 1b)"
                 : [from] "+r"(from), [weights] "+r"(weights), [to] "+r"(to), [left] "+r"(left)
                 :
                 : "q0", "q1", "q2", "q3", "q8", "q9", "q10", "q11", "q12", "q13", "q14", "q15",
                   "cc", "memory");
    return count / 16 * 16;
}

std::size_t power_vectors(const float* bins, float* sum, std::size_t size) {
    auto left = size / 8;
    asm volatile(R"(
    1:  vld2.32 {q8, q9}, [%[bins]]!
        vld2.32 {q10, q11}, [%[bins]]!
        vld1.32 {q0, q1}, [%[sum]]
        vmla.f32 q0, q8, q8;  vmla.f32 q1, q10, q10
        vmla.f32 q0, q9, q9;  vmla.f32 q1, q11, q11
        vst1.32 {q0, q1}, [%[sum]]!
        subs %[left], #1
        bne 1b)"
                 : [bins] "+r"(bins), [sum] "+r"(sum), [left] "+r"(left)
                 :
                 : "q0", "q1", "q8", "q9", "q10", "q11", "cc", "memory");
    return size / 8 * 8;
}

#else

std::size_t window_vectors(const std::uint8_t*, const float*, float*, std::size_t) { return 0; }
std::size_t power_vectors(const float*, float*, std::size_t) { return 0; }

#endif

class Chain {
public:
    Chain(std::size_t size, const char* wisdom)
        : size_{size}, weights_(2 * size), sum_(size), frame_(2 * size), bins_(2 * size) {
        for (std::size_t n = 0; n < size; ++n)
            weights_[2 * n] = weights_[2 * n + 1] =
                (1 - std::cos(2 * std::numbers::pi * n / size)) / size / 128;
        const bool known = fftwf_import_wisdom_from_filename(wisdom);
        plan_ = fftwf_plan_dft_1d(static_cast<int>(size),
                                  reinterpret_cast<fftwf_complex*>(frame_.data()),
                                  reinterpret_cast<fftwf_complex*>(bins_.data()), FFTW_FORWARD,
                                  FFTW_MEASURE | FFTW_DESTROY_INPUT);
        if (!known) fftwf_export_wisdom_to_filename(wisdom);
    }
    Chain(const Chain&) = delete;
    Chain& operator=(const Chain&) = delete;
    ~Chain() { fftwf_destroy_plan(plan_); }

    void add(const std::uint8_t* __restrict samples) {
        const std::size_t size = size_;
        const float* __restrict weights = weights_.data();
        float *frame = frame_.data(), *bins = bins_.data(), *__restrict sum = sum_.data();
        for (auto n = window_vectors(samples, weights, frame, 2 * size); n < 2 * size; ++n)
            frame[n] = (samples[n] - 127.5F) * weights[n];
        fftwf_execute(plan_);
        for (auto k = power_vectors(bins, sum, size); k < size; ++k)
            sum[k] += bins[2 * k] * bins[2 * k] + bins[2 * k + 1] * bins[2 * k + 1];
    }

    void finish(std::size_t frames, std::vector<float>& mean) {
        const float scale = 1.0F / static_cast<float>(frames);
        std::transform(sum_.begin(), sum_.end(), mean.begin(), [=](float x) { return x * scale; });
        std::fill(sum_.begin(), sum_.end(), 0.0F);
    }

private:
    std::size_t size_;
    spectrad::AlignedBuffer<float> weights_, sum_, frame_, bins_;
    fftwf_plan plan_;
};

std::size_t read_fully(int input, std::vector<std::uint8_t>& buffer) {
    std::size_t filled = 0;
    while (filled < buffer.size()) {
        const auto count = read(input, &buffer[filled], buffer.size() - filled);
        if (count <= 0) break;
        filled += count;
    }
    return filled;
}

}  // namespace

int main(int argc, char** argv) {
    const std::size_t size = argc == 5 ? std::strtoul(argv[2], nullptr, 10) : 0;
    const std::size_t average = argc == 5 ? std::strtoul(argv[3], nullptr, 10) : 0;
    if (size < 16 || average == 0) {
        std::fputs("usage: fftw_chain FILE SIZE AVERAGE WISDOM\n", stderr);
        return 2;
    }
    const int input = std::string{argv[1]} == "-" ? STDIN_FILENO : open(argv[1], O_RDONLY);
    if (input < 0) {
        std::perror(argv[1]);
        return 2;
    }
    Chain chain{size, argv[4]};
    std::vector<std::uint8_t> buffer(2 * size * std::max<std::size_t>(65'536 / size, 1));
    std::vector<float> mean(size);
    unsigned long long frames = 0;

    const auto start = std::clock();
    while (const auto filled = read_fully(input, buffer)) {
        for (std::size_t at = 0; at + 2 * size <= filled; at += 2 * size) {
            chain.add(&buffer[at]);
            if (++frames % average == 0) chain.finish(average, mean);
        }
    }
    if (frames % average != 0) chain.finish(frames % average, mean);
    const double cpu_s = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;

    const double peak = std::max(*std::max_element(mean.begin(), mean.end()), 1e-20F);
    std::printf("{\"samples\": %llu, \"cpu_s\": %.6f, \"last_peak_db\": %.4f}\n", frames * size,
                cpu_s, 10 * std::log10(peak));
}
