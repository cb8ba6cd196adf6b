#include "tasks/live/home.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cstdlib>

namespace spectrad::live {

namespace fs = std::filesystem;

fs::path first_home(const std::string& name) {
    // XDG has a relative path ignored.
    const auto folder_in = [](const char* variable) {
        const char* const value = std::getenv(variable);
        return fs::path{value && *value == '/' ? value : ""};
    };
    if (const auto state = folder_in("XDG_STATE_HOME"); !state.empty())
        return (state / "spectrad" / name).lexically_normal();
    if (const auto home = folder_in("HOME"); !home.empty())
        return (home / ".local/state/spectrad" / name).lexically_normal();
    return {};
}

void make_home(const fs::path& folder) noexcept {
    // Whoever first writes there meets any failure again, and reports it.
    std::error_code ignored;
    fs::create_directories(folder.parent_path(), ignored);
    ::mkdir(folder.c_str(), 0700);
}

Home claim_home(const std::string& name, bool wanted_now) {
    for (int number = 1;; ++number) {
        Home home{first_home(number == 1 ? name : name + '-' + std::to_string(number))};
        if (home.folder.empty()) return home;
        if (wanted_now) make_home(home.folder);
        home.claim =
            FileDescriptor{::open(home.folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
        if (!home.claim || ::flock(home.claim.get(), LOCK_EX | LOCK_NB) == 0 ||
            errno != EWOULDBLOCK)
            return home;
    }
}

}  // namespace spectrad::live
