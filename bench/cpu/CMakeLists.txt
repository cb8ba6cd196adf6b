pkg_check_modules(FFTW REQUIRED IMPORTED_TARGET fftw3f)

add_executable(fftw_chain fftw_chain.cpp)
target_link_libraries(fftw_chain PRIVATE PkgConfig::FFTW)
target_include_directories(fftw_chain PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_options(fftw_chain PRIVATE -O3 -ffast-math)
if(NOT CMAKE_CROSSCOMPILING)
    target_compile_options(fftw_chain PRIVATE -march=native)
    add_library(armcount_plugin MODULE armcount_plugin.c)
    # qemu fixes the callbacks' parameters.
    target_compile_options(armcount_plugin PRIVATE -Wno-unused-parameter)
endif()
# So that FFTW's planner finds the program's own gettimeofday.
set_target_properties(fftw_chain PROPERTIES ENABLE_EXPORTS ON)

if(SPECTRAD_ARCH STREQUAL armv7 AND CMAKE_CROSSCOMPILING)
    add_executable(down_conversion down_conversion.cpp volk_neon.cpp)
    target_link_libraries(down_conversion PRIVATE spectrad_dsp volk liquid)
    target_compile_options(down_conversion PRIVATE -O3)
endif()
