find_package(OpenCL REQUIRED)
find_library(CLFFT_LIBRARY clFFT REQUIRED)
find_path(VKFFT_INCLUDE_DIR vkFFT.h REQUIRED)

set(support ${PROJECT_SOURCE_DIR}/tests/support)
add_executable(gpu_bench main.cpp chains.cpp vkfft.c ${support}/oracle.cpp ${support}/signals.cpp)
target_include_directories(gpu_bench PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_include_directories(gpu_bench SYSTEM PRIVATE ${VKFFT_INCLUDE_DIR})
target_link_libraries(gpu_bench PRIVATE spectrad_engine_choice OpenCL::OpenCL ${CLFFT_LIBRARY})
add_library(cpu_cost_plugin MODULE cpu_cost_plugin.c)
# qemu fixes the callbacks' parameters.
target_compile_options(cpu_cost_plugin PRIVATE -Wno-unused-parameter)
# VkFFT's host code only writes kernels and launches them, and takes minutes to optimise.
set_source_files_properties(vkfft.c PROPERTIES COMPILE_OPTIONS "-O0;-w")
