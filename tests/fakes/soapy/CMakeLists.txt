find_path(SOAPYSDR_INCLUDE_DIR SoapySDR/Device.h REQUIRED)
find_library(SOAPYSDR_LIBRARY SoapySDR REQUIRED)

# Each lies in a folder of its own, so that SOAPY_SDR_PLUGIN_PATH can name it alone.
foreach(name IN ITEMS radio band broken)
    add_library(fake_soapy_${name} MODULE ${name}.cpp)
    target_include_directories(fake_soapy_${name} SYSTEM PRIVATE ${SOAPYSDR_INCLUDE_DIR})
    target_link_libraries(fake_soapy_${name} PRIVATE ${SOAPYSDR_LIBRARY})
    set_target_properties(fake_soapy_${name} PROPERTIES
        LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${name})
endforeach()
# It makes noise as fast as a radio does, also while other tests run.
target_compile_options(fake_soapy_band PRIVATE -O3 -fno-sanitize=all)
