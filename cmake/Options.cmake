# Compiler settings for every target.
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

# The compiler knows the target; CMAKE_SYSTEM_PROCESSOR names the kernel's, which differs for a
# 32-bit system on a 64-bit kernel.
execute_process(COMMAND ${CMAKE_CXX_COMPILER} -dumpmachine OUTPUT_VARIABLE machine)
if(machine MATCHES "^arm")
    set(SPECTRAD_ARCH armv7)
elseif(machine MATCHES "^(aarch64|x86_64)")
    set(SPECTRAD_ARCH ${CMAKE_MATCH_1})
else()
    set(SPECTRAD_ARCH other)
endif()

# Debian's compiler leaves NEON off unless asked, even on a board that has it.
if(SPECTRAD_ARCH STREQUAL armv7 AND NOT CMAKE_CROSSCOMPILING)
    file(STRINGS /proc/cpuinfo neon REGEX "^Features.* neon .*vfpv4")
    if(neon)
        add_compile_options(-mfpu=neon-vfpv4)
    endif()
endif()

add_compile_definitions(_FILE_OFFSET_BITS=64)
add_compile_options(
    "$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wshadow;-Wno-psabi;-Wno-missing-field-initializers>"
    "$<$<COMPILE_LANGUAGE:CXX>:-Wnon-virtual-dtor;-fvisibility-inlines-hidden>"
    "$<$<COMPILE_LANGUAGE:C,CXX>:-ffunction-sections;-fdata-sections;-fno-semantic-interposition>")
add_link_options(-Wl,--gc-sections -Wl,--as-needed)

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    # GCC 12 warns falsely inside std::string's own operator+.
    add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Wno-restrict>)
endif()
if(SPECTRAD_WERROR)
    add_compile_options(-Werror)
endif()
if(SPECTRAD_SANITIZE)
    add_compile_options(-fsanitize=${SPECTRAD_SANITIZE} -fno-sanitize-recover=all
                        -fno-omit-frame-pointer)
    add_link_options(-fsanitize=${SPECTRAD_SANITIZE})
endif()
