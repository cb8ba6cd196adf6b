spectrad_test(live_sources
    SOURCES network_test.cpp soapy_test.cpp zmq_test.cpp
    LINKS spectrad_pipeline allocation_counter PkgConfig::ZeroMQ)
add_dependencies(live_sources_test fake_soapy_radio)
target_compile_definitions(live_sources_test PRIVATE
    CROSS_BUILD=$<BOOL:${CMAKE_CROSSCOMPILING}>
    FAKE_SOAPY_FOLDER="$<TARGET_FILE_DIR:fake_soapy_radio>")
