#pragma once

#include <dlfcn.h>
#include <fmt/core.h>

#include <stdexcept>

namespace spectrad {

/// A library that few configs need. It is never closed.
class SharedLibrary {
public:
    /// Becomes a pointer to a function of any type.
    struct Symbol {
        void* address;

        template <class Function>
        operator Function*() const {
            return reinterpret_cast<Function*>(address);
        }
    };

    /// This and find() throw `need`, which is a literal, with the system's words.
    SharedLibrary(const char* name, const char* need)
        : need_{need}, handle_{required(::dlopen(name, RTLD_NOW | RTLD_LOCAL))} {}

    Symbol find(const char* name) const { return {required(::dlsym(handle_, name))}; }

private:
    void* required(void* found) const {
        if (!found) throw std::runtime_error{fmt::format("{}: {}", need_, ::dlerror())};
        return found;
    }

    const char* need_;
    void* handle_;
};

}  // namespace spectrad
