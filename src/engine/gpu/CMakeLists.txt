spectrad_library(engine_gpu SMALL
    FAST checker.cpp failover.cpp gpu_engine.cpp
    USES core engine engine/cpu
    LINKS nlohmann_json::nlohmann_json)

file(GLOB kernel_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/kernels/*)
list(JOIN kernel_files "," kernel_list)
set(embedded ${CMAKE_CURRENT_BINARY_DIR}/embedded_kernels.h)
add_custom_command(OUTPUT ${embedded}
    COMMAND ${CMAKE_COMMAND} -DFILES=${kernel_list} -DOUTPUT=${embedded}
            -P ${CMAKE_CURRENT_SOURCE_DIR}/embed_kernels.cmake
    DEPENDS ${kernel_files} embed_kernels.cmake
    VERBATIM)
target_sources(spectrad_engine_gpu PRIVATE ${embedded})
target_include_directories(spectrad_engine_gpu PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
