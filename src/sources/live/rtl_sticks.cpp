#include "sources/live/rtl_sticks.h"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "sources/live/soapy_library.h"

namespace spectrad::rtl {
namespace {

constexpr std::array e4000_gains{-10, 15, 40, 65, 90, 115, 140, 165, 190, 215, 240, 290, 340, 420};
constexpr std::array fc0012_gains{-99, -40, 71, 179, 192};
constexpr std::array fc0013_gains{-99, -73, -65, -63, -60, -58, -54, 58,  61,  63,  65, 67,
                                  68,  70,  71,  179, 181, 182, 184, 186, 188, 191, 197};
constexpr std::array fc2580_gains{0};
constexpr std::array r82xx_gains{0,   9,   14,  27,  37,  77,  87,  125, 144, 157,
                                 166, 197, 207, 229, 254, 280, 297, 328, 338, 364,
                                 372, 386, 402, 421, 434, 439, 445, 480, 496};

/// In the order of Tuner. An unknown one gets the range of all sticks together.
constexpr std::array<TunerFacts, 7> tuners{{
    {"tuner", {}, OffStep::ignored, {22e6, 2200e6}},
    {"E4000", e4000_gains, OffStep::ignored, {52e6, 2200e6}},
    {"FC0012", fc0012_gains, OffStep::highest, {22e6, 948.6e6}},
    {"FC0013", fc0013_gains, OffStep::next_up, {22e6, 1100e6}},
    {"FC2580", fc2580_gains, OffStep::highest, {146e6, 924e6}},
    {"R820T", r82xx_gains, OffStep::next_up, {24e6, 1766e6}, true},
    {"R828D", r82xx_gains, OffStep::next_up, {24e6, 1766e6}, true},
}};

/// The V4 has an upconverter for short wave, which the library switches in.
constexpr std::array models{Model{"Blog V4", {0, 1766e6}}};

/// An address within the librtlsdr that the module calls, or null.
const void* find_library() {
    constexpr const char* symbol = "rtlsdr_open";
    const void* found = ::dlsym(RTLD_DEFAULT, symbol);
    std::size_t count = 0;
    char** const paths = soapy::library().listModules(&count);
    for (const auto& path : soapy::take_texts(paths, count)) {
        void* const module = found ? nullptr : ::dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
        if (!module) continue;
        found = ::dlsym(module, symbol);
        ::dlclose(module);
    }
    return found;
}

struct Search {
    std::uintptr_t address;
    std::string_view text;
};

/// 1 if this loaded object holds both the address and the text, and otherwise 0.
int search_object(dl_phdr_info* object, std::size_t, void* context) {
    const auto& search = *static_cast<const Search*>(context);
    const std::span segments{object->dlpi_phdr, object->dlpi_phnum};
    const auto holds_address = [&](const auto& segment) {
        return segment.p_type == PT_LOAD &&
               search.address - (object->dlpi_addr + segment.p_vaddr) < segment.p_memsz;
    };
    const auto holds_text = [&](const auto& segment) {
        if (segment.p_type != PT_LOAD || (segment.p_flags & (PF_R | PF_W)) != PF_R) return false;
        // NOLINTNEXTLINE(performance-no-int-to-ptr)
        const auto* const start =
            reinterpret_cast<const char*>(object->dlpi_addr + segment.p_vaddr);
        return std::string_view{start, segment.p_filesz}.find(search.text) != search.text.npos;
    };
    return std::ranges::any_of(segments, holds_address) &&
           std::ranges::any_of(segments, holds_text);
}

}  // namespace

int TunerFacts::nearest_step(double tenths) const {
    return std::ranges::min(gains, {}, [&](int step) { return std::abs(step - tenths); });
}

std::optional<int> TunerFacts::step_for(int tenths) const {
    const auto above = std::ranges::lower_bound(gains, tenths);
    if (above != gains.end() && (*above == tenths || off_step == OffStep::next_up)) return *above;
    if (off_step == OffStep::ignored) return std::nullopt;
    return gains.back();
}

const TunerFacts& facts_of(Tuner tuner) {
    const auto index = static_cast<std::size_t>(tuner);
    return tuners.at(index < tuners.size() ? index : 0);
}

Tuner tuner_named(std::string_view label) {
    for (std::uint32_t index = 1; index < tuners.size(); ++index)
        if (label.ends_with(tuners.at(index).name)) return Tuner{index};
    return Tuner::unknown;
}

const Model* model_of(std::string_view product) {
    const auto found = std::ranges::find(models, product, &Model::product);
    return found == models.end() ? nullptr : &*found;
}

bool library_knows(const Model& model) {
    // No version tells: the Blog's library is 0.6, like Debian 12's. But one that drives the stick
    // must hold the name that it knows it by. It is sought in memory, since an upgrade may have
    // replaced the file.
    Search search{reinterpret_cast<std::uintptr_t>(find_library()), model.product};
    // A module that has the library built in may hide it, and then nothing can be said against it.
    return search.address == 0 || ::dl_iterate_phdr(search_object, &search) != 0;
}

}  // namespace spectrad::rtl
