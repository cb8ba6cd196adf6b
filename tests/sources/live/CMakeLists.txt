spectrad_test(live_sources
    SOURCES network_test.cpp soapy_test.cpp zmq_test.cpp
    LINKS spectrad_station allocation_counter cppzmq)
add_dependencies(live_sources_test fake_soapy_radio)
target_compile_definitions(live_sources_test PRIVATE
    CROSS_BUILD=$<BOOL:${CMAKE_CROSSCOMPILING}>
    FAKE_SOAPY_FOLDER="$<TARGET_FILE_DIR:fake_soapy_radio>")

if(CMAKE_CROSSCOMPILING)
    return()
endif()
spectrad_test(real_modules SOURCES real_modules_test.cpp LINKS spectrad_sources allocation_counter)
add_dependencies(real_modules_test fake_airspy fake_hackrf fake_rtlsdr)
target_compile_definitions(real_modules_test PRIVATE
    SYSTEM_MODULES="/usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/SoapySDR/modules0.8"
    FAKE_AIRSPY="$<TARGET_FILE:fake_airspy>"
    FAKE_HACKRF="$<TARGET_FILE:fake_hackrf>"
    FAKE_RTLSDR="$<TARGET_FILE:fake_rtlsdr>")
