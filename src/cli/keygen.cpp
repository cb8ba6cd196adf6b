#include <fmt/core.h>

#include <memory>

#include "cli/command.h"
#include "cli/standard_output.h"
#include "core/errors.h"
#include "core/text.h"
#include "formats/curve_keys.h"

namespace spectrad::cli {
namespace {

int keygen(const std::string& name) {
    if (name.empty() || name.ends_with('/'))
        throw InputError{"give the keys a name, such as keys/attic"};
    write_new_certificates(name);
    print(fmt::format("{0}.key is public: give it to the other side\n{0}.key_secret stays here\n",
                      printable(name)));
    return 0;
}

}  // namespace

Command keygen_command() {
    const auto name = std::make_shared<std::string>();
    return {"keygen",
            "Make a pair of keys for CURVE encryption",
            {{"NAME", "Writes NAME.key and NAME.key_secret", name.get(), "", true}},
            [name] { return keygen(*name); }};
}

}  // namespace spectrad::cli
