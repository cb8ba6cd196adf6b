#include "fakes/t760/control.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <sstream>
#include <thread>

#include "fakes/t760/objects.h"

namespace t760 {
namespace {

enum class Effect { none, fail, hang, crash, delay, wrong };

struct Fault {
    Effect effect = Effect::none;
    std::string call, trigger;
    std::uint64_t first = 1, seen = 0;
    double seconds = 0;
    cl_int code = CL_OUT_OF_RESOURCES;
    bool once = false, late_limits = false, second_platform = false;

    bool armed() const { return trigger.empty() || ::access(trigger.c_str(), F_OK) == 0; }
    bool strikes() { return armed() && (once ? ++seen == first : ++seen >= first); }
};

void apply_word(Fault& fault, const std::string& key, const std::string& value) {
    if (key == "fail") return void(fault.effect = Effect::fail);
    if (key == "hang") return void(fault.effect = Effect::hang);
    if (key == "crash") return void(fault.effect = Effect::crash);
    if (key == "wrong") return void(fault.effect = Effect::wrong);
    if (key == "call") return void(fault.call = value);
    if (key == "at") return void(fault.first = std::stoull(value));
    if (key == "once") return void(fault.once = true);
    if (key == "code") return void(fault.code = std::stoi(value));
    if (key == "while") return void(fault.trigger = value);
    if (key == "late_limits") return void(fault.late_limits = true);
    if (key == "second_platform") return void(fault.second_platform = true);
    if (key != "delay") throw std::invalid_argument{"unknown word in a T760 fault: " + key};
    fault.effect = Effect::delay;
    fault.seconds = std::stod(value);
}

Fault parse(const std::string& text) {
    Fault fault;
    std::istringstream words{text};
    for (std::string word; words >> word;) {
        const auto equals = word.find('=');
        apply_word(fault, word.substr(0, equals), word.substr(equals + 1));
    }
    return fault;
}

struct State {
    State() {
        if (const char* text = std::getenv("T760_FAULT")) fault = parse(text);
        if (const char* file = std::getenv("T760_LOG"))
            log = ::open(file, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    }

    void note(std::string_view what, const std::string& detail) const {
        if (log >= 0) ::dprintf(log, "%d %s %s\n", getpid(), what.data(), detail.c_str());
    }

    std::mutex mutex;
    Fault fault;
    std::uint64_t generation = 0;
    Counters counters;
    std::vector<std::string> violations;
    int log = -1;
};

// Never destroyed: threads that hang in the driver outlive main().
State& state() {
    static auto* const state = new State;
    return *state;
}

void hang(std::unique_lock<std::mutex>& lock) {
    auto& self = state();
    ++self.counters.calls_hanging;
    for (const auto generation = self.generation;
         generation == self.generation && self.fault.armed();) {
        lock.unlock();
        std::this_thread::sleep_for(std::chrono::milliseconds{20});
        lock.lock();
    }
    --self.counters.calls_hanging;
}

void crash() {
    const rlimit no_core{0, 0};
    ::setrlimit(RLIMIT_CORE, &no_core);
    std::signal(SIGSEGV, SIG_DFL);
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_UNBLOCK, &all, nullptr);
    std::raise(SIGSEGV);
}

}  // namespace

cl_int enter(std::string_view call) {
    auto& self = state();
    std::unique_lock lock{self.mutex};
    ++self.counters.calls;
    auto& fault = self.fault;
    if (fault.effect == Effect::none || fault.effect == Effect::wrong) return CL_SUCCESS;
    if ((!fault.call.empty() && fault.call != call) || !fault.strikes()) return CL_SUCCESS;
    ++self.counters.faults_injected;
    self.note("fault", std::string{call});
    if (fault.effect == Effect::fail) return fault.code;
    if (fault.effect == Effect::crash) crash();
    const std::chrono::duration<double> delay{fault.seconds};
    if (fault.effect == Effect::hang) hang(lock);
    lock.unlock();
    std::this_thread::sleep_for(delay);
    return CL_SUCCESS;
}

bool spoils_result() {
    const std::lock_guard lock{state().mutex};
    if (state().fault.effect != Effect::wrong || !state().fault.strikes()) return false;
    ++state().counters.faults_injected;
    state().note("fault", "wrong");
    return true;
}

bool limits_are_reported_late() {
    const std::lock_guard lock{state().mutex};
    return state().fault.late_limits;
}

bool has_second_platform() {
    const std::lock_guard lock{state().mutex};
    return state().fault.second_platform;
}

void count(std::uint64_t Counters::*counter, std::string_view name, std::uint64_t amount) {
    const std::lock_guard lock{state().mutex};
    state().counters.*counter += amount;
    state().note(name, std::to_string(amount));
}

cl_int violation(cl_int error, const std::string& what) {
    const std::lock_guard lock{state().mutex};
    state().violations.push_back(what);
    state().note("violation", what);
    std::fprintf(stderr, "T760 violation: %s\n", what.c_str());
    return error;
}

std::string path() {
    Dl_info info{};
    ::dladdr(reinterpret_cast<void*>(&crash), &info);
    return info.dli_fname;
}

Counters counters() {
    const auto live = live_objects();
    const std::lock_guard lock{state().mutex};
    auto counters = state().counters;
    counters.live_objects = live;
    return counters;
}

std::vector<std::string> violations() {
    const std::lock_guard lock{state().mutex};
    return state().violations;
}

void inject(const std::string& fault) {
    const std::lock_guard lock{state().mutex};
    state().fault = parse(fault);
    ++state().generation;
}

void reset() {
    inject("");
    const std::lock_guard lock{state().mutex};
    state().violations.clear();
    state().counters = {.calls_hanging = state().counters.calls_hanging};
}

}  // namespace t760
