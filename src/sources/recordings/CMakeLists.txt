find_package(ZLIB REQUIRED)

target_sources(spectrad_sources PRIVATE
    calendar.cpp
    convert.cpp
    describe.cpp
    file_name.cpp
    foreign.cpp
    gzip_file.cpp
    input.cpp
    json_text.cpp
    name_tokens.cpp
    playback.cpp
    portapack.cpp
    recording.cpp
    sample_type.cpp
    sdriq.cpp
    sigmf.cpp
    sigmf_files.cpp
    sigmf_metadata.cpp
    tar.cpp
    wav.cpp
    wav_chunks.cpp
    wav_radio.cpp)
target_link_libraries(spectrad_sources PRIVATE nlohmann_json::nlohmann_json ZLIB::ZLIB)
