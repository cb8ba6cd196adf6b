#pragma once

#include "core/spectra.h"

namespace spectrad {

/// The memory of an analysis's results. It allocates only while sinks keep earlier ones.
class SpectraPool {
public:
    explicit SpectraPool(Spectra shape) : current_{std::make_shared<Spectra>(std::move(shape))} {}

    /// One of that shape which nobody else has. It stays the same until share() is called.
    Spectra& draft() {
        if (current_.use_count() > 1) {
            current_.swap(spare_);
            if (current_.use_count() != 1) current_ = std::make_shared<Spectra>(*spare_);
        }
        // Unlike reading the count, changing it orders our writes after the last keeper's reads.
        return *std::shared_ptr{current_};
    }

    SharedSpectra share() const { return current_; }

private:
    std::shared_ptr<Spectra> current_, spare_;
};

}  // namespace spectrad
