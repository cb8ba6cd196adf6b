#include "support/oracle.h"

#include <numbers>

#include "support/catch.h"

using namespace spectrad;
using namespace spectrad::test;

TEST_CASE("the oracle's transform is the DFT by its definition") {
    const std::size_t size = GENERATE(16, 17, 100, 128);
    const auto signal = seeded_signal(size, 1);
    const auto fast = exact_dft(signal);
    for (std::size_t k = 0; k < size; ++k) {
        std::complex<double> sum;
        for (std::size_t n = 0; n < size; ++n)
            sum +=
                signal[n] * std::polar(1.0, -2 * std::numbers::pi * double(k * n) / double(size));
        CHECK(std::abs(fast[k] - sum) < 1e-10);
    }
}

TEST_CASE("the accuracy check sees 0.011 dB and NaN, and passes 0.009 dB") {
    const auto exact = exact_spectra({.size = 64, .hop = 64}, seeded_signal(64, 2)).at(0);
    const auto off_by = [&](double db) {
        auto got = exact;
        got.mean[5] *= std::pow(10.0, db / 10);
        return accuracy_fault(got, exact);
    };
    CHECK(off_by(0.009).empty());
    CHECK_FALSE(off_by(0.011).empty());
    CHECK_FALSE(off_by(-0.011).empty());
    CHECK_FALSE(off_by(NAN).empty());
}
