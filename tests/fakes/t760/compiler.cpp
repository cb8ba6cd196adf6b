#include "fakes/t760/compiler.h"

#include <cctype>
#include <map>
#include <vector>

#include "fakes/t760/pocl.h"

namespace t760 {
namespace {

/// Leaves the banned names to the preprocessor, so that code for other GPUs may still use them.
std::string strict_prelude() {
    std::string text =
        "#pragma clang diagnostic error \"-Wincompatible-pointer-types\"\n"
        "#pragma clang diagnostic error \"-Wpointer-sign\"\n"
        "#pragma clang diagnostic error \"-Wdouble-promotion\"\n";
    for (const std::string name : {"fma", "sin", "cos", "sincos", "log10", "double", "double2",
                                   "double3", "double4", "double8", "double16"})
        text.append("#undef ")
            .append(name)
            .append("\n#define ")
            .append(name)
            .append(" midgard_cannot_use_" + name + "\n");
    return text + "#line 1\n";
}

bool in_word(char c) { return std::isalnum(static_cast<unsigned char>(c)) || c == '_'; }

std::vector<std::string> tokens_of(const std::string& source) {
    std::vector<std::string> tokens;
    for (std::size_t at = 0, end = 0; at < source.size(); at = end) {
        end = at + 1;
        if (source.compare(at, 2, "//") == 0) {
            end = source.find('\n', at);
        } else if (source.compare(at, 2, "/*") == 0) {
            end = std::min(source.find("*/", at + 2), source.size()) + 2;
        } else if (source[at] != '\\' && !std::isspace(static_cast<unsigned char>(source[at]))) {
            while (in_word(source[at]) && end < source.size() && in_word(source[end])) ++end;
            tokens.push_back(source.substr(at, end - at));
        }
    }
    return tokens;
}

std::string fault_in_text(const std::string& source) {
    const auto tokens = tokens_of(source);
    const auto token = [&](std::size_t k) { return k < tokens.size() ? tokens[k] : ";"; };
    int depth = 0;
    bool in_constant = false;
    for (std::size_t k = 0; k < tokens.size(); ++k) {
        const auto& word = tokens[k];
        if (word == "(" && token(k + 1) == "void" && token(k + 2) == ")" && token(k + 3) != "{" &&
            token(k + 3) != ";")
            return "a cast to void";
        if (word == "(" || word == "{") ++depth;
        if (word == ")" || word == "}") --depth;
        if (word == ";" || word == "{" || word == "#") in_constant = false;
        if (depth == 0 && (word == "__constant" || word == "constant")) in_constant = true;
        if (depth == 0 && in_constant && word == "[") return "a table at program scope";
    }
    return {};
}

Compiled compile_anew(const std::string& source, const std::string& options) {
    if (const auto fault = fault_in_text(source); !fault.empty())
        return {nullptr, "error: " + fault};
    const auto& api = *pocl().api;
    const auto text = strict_prelude() + source;
    const char* lines = text.c_str();
    cl_program real = api.clCreateProgramWithSource(pocl().context, 1, &lines, nullptr, nullptr);
    const auto all_options = options + " -cl-kernel-arg-info";
    if (api.clBuildProgram(real, 0, nullptr, all_options.c_str(), nullptr, nullptr) == CL_SUCCESS)
        return {real, ""};
    std::vector<char> log(1 << 20);
    api.clGetProgramBuildInfo(real, pocl().device, CL_PROGRAM_BUILD_LOG, log.size() - 1, log.data(),
                              nullptr);
    api.clReleaseProgram(real);
    return {nullptr, log.data()};
}

}  // namespace

Compiled compile(const std::string& source, const std::string& options) {
    // Tests of failures build the same program hundreds of times.
    static auto& known = *new std::map<std::pair<std::string, std::string>, Compiled>;
    const std::lock_guard lock{pocl().mutex};
    const auto [entry, is_new] = known.try_emplace({source, options});
    if (is_new) entry->second = compile_anew(source, options);
    return entry->second;
}

}  // namespace t760
