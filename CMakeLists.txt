cmake_minimum_required(VERSION 3.22)
project(spectrad VERSION 0.1.0 LANGUAGES C CXX ASM)

option(SPECTRAD_TESTS "Build the tests" OFF)
option(SPECTRAD_BENCHMARKS "Build the benchmarks and their peers" OFF)
option(SPECTRAD_WERROR "Treat warnings as errors" OFF)
set(SPECTRAD_SANITIZE "" CACHE STRING "Value for -fsanitize=, such as address,undefined")

include(GNUInstallDirs)
include(cmake/Options.cmake)
include(cmake/Library.cmake)

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)
find_package(nlohmann_json REQUIRED)

pkg_check_modules(ZMQ REQUIRED IMPORTED_TARGET libzmq)
find_path(CPPZMQ_INCLUDE_DIR zmq.hpp REQUIRED)
add_library(cppzmq INTERFACE)
target_include_directories(cppzmq SYSTEM INTERFACE ${CPPZMQ_INCLUDE_DIR})
target_link_libraries(cppzmq INTERFACE PkgConfig::ZMQ)

add_subdirectory(src)
add_subdirectory(packaging)

if(SPECTRAD_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
if(SPECTRAD_BENCHMARKS)
    add_subdirectory(bench)
endif()
