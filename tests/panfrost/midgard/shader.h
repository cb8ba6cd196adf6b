#pragma once

#include <memory>
#include <vector>

#include "panfrost/midgard/alu.h"
#include "panfrost/midgard/load_store.h"

namespace spectrad::midgard {

enum class BundleKind { alu, load_store, barrier };

struct BundleRuns {
    std::uint32_t offset;  ///< In bytes, from the shader's start.
    BundleKind kind;
    std::uint64_t runs;
};

/// A program in GPU memory. Each bundle is decoded when a thread first reaches it.
class Shader {
public:
    Shader(const Memory& memory, std::uint64_t address);
    ~Shader();

    /// Runs the thread until it has passed a barrier or has finished.
    void run(Thread& thread, LoadStoreUnit& load_store_unit);

    /// The bundles that have run, by rising offset.
    std::vector<BundleRuns> profile() const;

private:
    struct Bundle;
    Bundle& bundle_at(std::uint32_t quadwords);
    Bundle decode(std::uint64_t address) const;

    const Memory& memory_;
    std::uint64_t address_;
    std::vector<std::unique_ptr<Bundle>> bundles_;  ///< By quadword.
};

}  // namespace spectrad::midgard
