#pragma once

#include <string>

#include "engine/job.h"
#include "support/signals.h"

namespace spectrad::test {

/// One spectrum as linear power, DC first.
struct Powers {
    std::uint64_t frames = 0;
    std::vector<double> mean, max, min;
};

/// The discrete Fourier transform of any length, in double.
Signal exact_dft(Signal signal);

/// Every spectrum of the signal in float64, the short last one included.
std::vector<Powers> exact_spectra(const Job& job, const Signal& signal);

/// Empty if `got` is within the promised accuracy of `exact`, else the first difference in words.
/// Values within 60 dB of the strongest must agree to 0.01 dB; the rest may be off by as much
/// amplitude as that allows at -60 dB. Traces that `got` lacks are passed over.
std::string accuracy_fault(const Powers& got, const Powers& exact);

}  // namespace spectrad::test
