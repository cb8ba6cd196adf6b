#include "formats/curve_keys.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <zmq.h>

#include <algorithm>

#include "core/errors.h"
#include "core/file_descriptor.h"
#include "core/files.h"
#include "core/log.h"
#include "core/text.h"
#include "core/unicode.h"

namespace spectrad {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t key_text_length = 40;
constexpr std::size_t largest_certificate = 64 << 10;

std::optional<CurveKey> decode(std::string_view text) {
    constexpr std::string_view z85 =
        "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#";
    CurveKey key{};
    if (text.size() != key_text_length || text.find_first_not_of(z85) != text.npos ||
        !zmq_z85_decode(key.data(), std::string{text}.c_str()))
        return std::nullopt;
    return key;
}

/// Someone may have put a secret key where a file's name belongs, and it must stay out of the log.
/// The name has been joined to a folder, and a key can hold '/', so its end is what tells.
bool may_be_a_key(const std::string& path) {
    if (path.size() < key_text_length || path.ends_with(".key") || path.ends_with(".key_secret"))
        return false;
    const auto start = path.size() - key_text_length;
    return (start == 0 || path[start - 1] == '/') && decode(path.substr(start));
}

std::string quoted_path(const fs::path& path) { return "'" + printable(path.string()) + "'"; }

std::string certificate_text(const fs::path& path) try {
    return decoded_text(read_small_file(path, largest_certificate));
} catch (const UnfitFile&) {
    throw InputError{quoted_path(path) +
                     " is not a certificate, which is a file of at most 64 KiB"};
} catch (const InputError& cause) {
    if (may_be_a_key(path.string()))
        throw InputError{"expected the name of a certificate file, not a key itself"};
    throw InputError{quoted_path(path) + ' ' + cause.what()};
}

/// From the line `FIELD = "KEY"` of the certificate at `path`.
CurveKey key_in(std::string_view text, const fs::path& path, std::string_view field,
                std::string_view hint) {
    while (!text.empty()) {
        const auto line = text.substr(0, text.find('\n'));
        text.remove_prefix(std::min(line.size() + 1, text.size()));
        const auto equals = line.find('=');
        if (equals == line.npos || trimmed(line.substr(0, equals)) != field) continue;
        auto value = trimmed(line.substr(equals + 1));
        if (value.find_first_of("\"'") == 0) value = value.substr(1, value.find(value[0], 1) - 1);
        if (const auto key = decode(value)) return *key;
        throw InputError{fmt::format("the {} in {} is damaged", field, quoted_path(path))};
    }
    throw InputError{fmt::format("{} has no {}; {}", quoted_path(path), field, hint)};
}

/// Each NAME.key in a folder, or else the path itself.
std::vector<fs::path> certificates_at(const fs::path& path) {
    std::error_code error;
    if (!fs::is_directory(path, error)) return {path};
    std::vector<fs::path> files;
    for (const auto& entry : fs::directory_iterator{path, error})
        if (entry.path().extension() == ".key") files.push_back(entry.path());
    if (error)
        throw InputError{fmt::format("cannot read {}: {}", quoted_path(path), error.message())};
    return files;
}

void write_new_file(const std::string& path, const std::string& text, mode_t mode) {
    const FileDescriptor file{::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode)};
    if (!file) {
        const auto cause = errno == EEXIST ? "it exists, and is left as it is" : error_text(errno);
        throw InputError{fmt::format("cannot create {}: {}", quoted_path(path), cause)};
    }
    if (try_write_all(file.get(), text) && ::fsync(file.get()) == 0) return;
    const auto cause = error_text(errno);
    ::unlink(path.c_str());
    throw std::runtime_error{fmt::format("cannot write {}: {}", quoted_path(path), cause)};
}

}  // namespace

bool keeps_links(const std::optional<CurveSettings>& before,
                 const std::optional<CurveSettings>& after) {
    if (!before || !after) return before == after;
    if (before->own != after->own || before->server_key != after->server_key) return false;
    const auto &were = before->allowed_clients, &are = after->allowed_clients;
    return !are || (were && std::ranges::includes(*are, *were));
}

KeyPair read_key_pair(const fs::path& certificate) {
    const auto text = certificate_text(certificate);
    constexpr auto hint = "give the .key_secret file that 'spectrad keygen' writes";
    const KeyPair pair{key_in(text, certificate, "public-key", hint),
                       key_in(text, certificate, "secret-key", hint)};

    std::array<char, key_text_length + 1> secret{}, derived{};
    zmq_z85_encode(secret.data(), pair.secret_key.data(), pair.secret_key.size());
    if (zmq_curve_public(derived.data(), secret.data()) != 0)
        throw std::runtime_error{"this system's ZeroMQ was built without CURVE"};
    if (decode(derived.data()) != pair.public_key)
        throw InputError{"the two keys in " + quoted_path(certificate) + " do not belong together"};
    if (struct stat facts{}; ::stat(certificate.c_str(), &facts) == 0 && facts.st_mode & S_IROTH)
        log::warning("every user can read the secret key in {}; chmod o-r it",
                     quoted_path(certificate));
    return pair;
}

CurveKey read_public_key(const fs::path& certificate) {
    return key_in(certificate_text(certificate), certificate, "public-key",
                  "give the .key file that 'spectrad keygen' writes");
}

CurveKeys read_public_keys(const fs::path& path) {
    CurveKeys keys;
    for (const auto& file : certificates_at(path)) {
        std::error_code error;
        if (fs::exists(file, error) || error || may_be_a_key(file.string()))
            keys.insert(read_public_key(file));
        else
            log::warning("{} does not exist, so it admits nobody", quoted_path(file));
    }
    return keys;
}

bool withdraw_missing_keys(CurveSettings& curve) {
    if (!curve.allowed_clients) return false;
    CurveKeys present;
    const auto unless_unreadable = [](auto read) {
        try {
            read();
        } catch (const InputError&) {
            return;  // What cannot be read admits nobody.
        }
    };
    for (const auto& path : curve.client_files)
        unless_unreadable([&] {
            for (const auto& file : certificates_at(path))
                unless_unreadable([&] { present.insert(read_public_key(file)); });
        });
    const auto is_gone = [&](const CurveKey& key) { return !present.contains(key); };
    return std::erase_if(*curve.allowed_clients, is_gone) > 0;
}

void write_new_certificates(const std::string& base) {
    std::array<char, key_text_length + 1> public_key{}, secret_key{};
    if (zmq_curve_keypair(public_key.data(), secret_key.data()) != 0)
        throw std::runtime_error{"this system's ZeroMQ was built without CURVE"};
    const auto body =
        fmt::format("\nmetadata\ncurve\n    public-key = \"{}\"\n", public_key.data());
    const auto secret_file = base + ".key_secret";
    write_new_file(secret_file,
                   fmt::format("# A secret ZeroMQ CURVE certificate. Keep it to yourself.\n{}"
                               "    secret-key = \"{}\"\n",
                               body, secret_key.data()),
                   0600);
    try {
        write_new_file(base + ".key", "# A public ZeroMQ CURVE certificate.\n" + body, 0644);
    } catch (const std::exception&) {
        ::unlink(secret_file.c_str());
        throw;
    }
}

}  // namespace spectrad
