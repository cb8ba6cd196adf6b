#include <nlohmann/json.hpp>

#include "cli/command.h"
#include "cli/standard_output.h"
#include "diagnosis/findings.h"
#include "views/progress.h"

namespace spectrad::cli {
namespace {

using diagnosis::Finding;
using diagnosis::Section;

struct DoctorArguments {
    bool json = false;
    std::string opencl_library;
};

std::size_t count_problems(const std::vector<Section>& sections) {
    std::size_t count = 0;
    for (const auto& section : sections)
        count += std::ranges::count_if(section.findings, &Finding::is_problem);
    return count;
}

std::string as_text(const std::vector<Section>& sections) {
    std::string text;
    for (const auto& section : sections) {
        text += section.name + '\n';
        for (const auto& finding : section.findings)
            text += finding.is_problem()
                        ? fmt::format("  Problem: {}\n      Fix: {}\n", printable(finding.text),
                                      printable(finding.fix))
                        : fmt::format("  {}\n", printable(finding.text));
    }
    const auto count = count_problems(sections);
    return text + fmt::format("\n{} problem{} found\n", count, count == 1 ? "" : "s");
}

std::string as_json(const std::vector<Section>& sections) {
    using Json = nlohmann::ordered_json;
    Json report{{"problems", count_problems(sections)}, {"sections", Json::object()}};
    for (const auto& section : sections) {
        auto& list = report["sections"][section.name] = Json::array();
        for (const auto& finding : section.findings)
            list.push_back({{"id", finding.id},
                            {"text", printable(finding.text)},
                            {"fix", finding.is_problem() ? Json(printable(finding.fix)) : Json()}});
    }
    return report.dump(2) + '\n';
}

std::vector<Section> examine(const DoctorArguments& given) {
    Progress progress;
    return diagnosis::examine(
        diagnosis::Machine::real(),
        {given.opencl_library, [&](const auto& step) { progress.show(step); }});
}

}  // namespace

Command doctor_command() {
    const auto given = std::make_shared<DoctorArguments>();
    return {"doctor",
            "Say what this machine offers, what is wrong, and the fix",
            {{"--json", "Print JSON", &given->json},
             {"--opencl-library", "Try only this OpenCL library", &given->opencl_library, "FILE"}},
            [given] {
                const auto sections = examine(*given);
                print(given->json ? as_json(sections) : as_text(sections));
                return 0;
            }};
}

}  // namespace spectrad::cli
