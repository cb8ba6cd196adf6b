#include "diagnosis/machine.h"

#include <unistd.h>

#include <algorithm>
#include <sstream>

#include "core/files.h"

namespace spectrad::diagnosis {

namespace fs = std::filesystem;

Machine Machine::real() {
    Machine machine;
    for (char** entry = environ; *entry; ++entry) {
        const std::string pair = *entry;
        const auto equals = pair.find('=');
        machine.environment.emplace(pair.substr(0, equals), pair.substr(equals + 1));
    }
    machine.access_error = [](const fs::path& path) {
        return ::access(path.c_str(), R_OK | W_OK) == 0 ? 0 : errno;
    };
    return machine;
}

fs::path Machine::locate(const fs::path& path) const {
    return root.empty() ? path : root / path.relative_path();
}

bool Machine::has(const fs::path& path) const {
    std::error_code error;
    return fs::exists(locate(path), error);
}

std::string Machine::read(const fs::path& path) const { return read_system_file(locate(path)); }

std::vector<fs::path> Machine::list(const fs::path& folder, std::string_view part) const {
    std::vector<fs::path> paths;
    std::error_code error;
    for (fs::directory_iterator entry{locate(folder), error}, end; entry != end;
         entry.increment(error))
        if (const auto name = entry->path().filename(); name.string().find(part) != part.npos)
            paths.push_back(folder / name);
    std::ranges::sort(paths);
    return paths;
}

std::string Machine::variable(const std::string& name) const {
    const auto entry = environment.find(name);
    return entry == environment.end() ? "" : entry->second;
}

std::string Machine::group_name(unsigned group) const {
    std::istringstream lines{read("/etc/group")};
    for (std::string line; std::getline(lines, line);)
        if (line.find(':' + std::to_string(group) + ':') != std::string::npos)
            return line.substr(0, line.find(':'));
    return std::to_string(group);
}

}  // namespace spectrad::diagnosis
