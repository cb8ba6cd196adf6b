#include "analysis/stage.h"

#include <pthread.h>

namespace spectrad {

Stage::Stage(const Plan& plan, std::unique_ptr<Engine> engine, Reporter& reporter,
             RunProgress& progress)
    : engine_{std::move(engine)},
      ring_{engine_->slots(),
            plan.job.read_in_turn ? [this] { step(false); } : std::function<void()>{}},
      compute_{plan, *engine_, ring_, reporter, progress} {
    if (plan.job.read_in_turn) return;
    thread_ = std::jthread{[this] {
        pthread_setname_np(pthread_self(), "compute");
        compute_all();
    }};
}

void Stage::drain() {
    ring_.close();
    if (thread_.joinable())
        thread_.join();
    else if (!failure_)
        compute_all();
    if (failure_) std::rethrow_exception(failure_);
    compute_.finish();
}

bool Stage::step(bool wait) noexcept {
    try {
        return compute_.step(wait);
    } catch (...) {
        failure_ = std::current_exception();
        ring_.close();
        return false;
    }
}

void Stage::compute_all() noexcept {
    while (step(true)) continue;
}

}  // namespace spectrad
