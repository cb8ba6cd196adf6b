spectrad_library(service SMALL
    USES core analysis config engine/gpu formats observers sinks station views
    LINKS Boost::headers cppzmq nlohmann_json::nlohmann_json)
target_compile_definitions(spectrad_service PRIVATE SPECTRAD_VERSION="${PROJECT_VERSION}")

if(SPECTRAD_SANITIZE MATCHES thread AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    # The sanitizer ignores Asio's fences, and says so. Asio's locks give it the same ordering.
    target_compile_options(spectrad_service PRIVATE -Wno-tsan)
endif()
