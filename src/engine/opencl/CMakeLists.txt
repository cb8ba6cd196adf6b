find_path(OPENCL_INCLUDE_DIR CL/cl.h REQUIRED)
target_include_directories(spectrad_engine SYSTEM PUBLIC ${OPENCL_INCLUDE_DIR})
target_link_libraries(spectrad_engine PRIVATE ${CMAKE_DL_LIBS})
target_sources(spectrad_engine PRIVATE
    device.cpp error.cpp kernel_source.cpp library.cpp opencl_engine.cpp plan.cpp program.cpp
    schedule.cpp session.cpp slots.cpp tables.cpp transform.cpp)

file(GLOB kernel_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/kernels/*.cl)
list(JOIN kernel_files "," kernel_list)
set(embedded ${CMAKE_CURRENT_BINARY_DIR}/embedded_kernels.h)
add_custom_command(OUTPUT ${embedded}
    COMMAND ${CMAKE_COMMAND} -DFILES=${kernel_list} -DOUTPUT=${embedded}
            -P ${CMAKE_CURRENT_SOURCE_DIR}/embed_kernels.cmake
    DEPENDS ${kernel_files} embed_kernels.cmake
    VERBATIM)
add_custom_target(embedded_kernels DEPENDS ${embedded})
add_dependencies(spectrad_engine embedded_kernels)
target_include_directories(spectrad_engine PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
