# Each has the name of the vendor's library, so that Debian's SoapySDR module takes it in its place
# once this folder is in LD_LIBRARY_PATH.
foreach(name IN ITEMS airspy hackrf)
    add_library(fake_${name} SHARED ${name}.cpp)
    set_target_properties(fake_${name} PROPERTIES OUTPUT_NAME ${name} SOVERSION 0)
    # It makes samples as fast as a radio does, also while other tests run.
    target_compile_options(fake_${name} PRIVATE -O2 -fno-sanitize=all)
endforeach()
