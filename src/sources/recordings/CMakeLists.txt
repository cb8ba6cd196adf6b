target_sources(spectrad_sources PRIVATE
    calendar.cpp
    convert.cpp
    describe.cpp
    file_name.cpp
    input.cpp
    json_text.cpp
    playback.cpp
    recording.cpp
    sample_type.cpp
    sigmf.cpp
    sigmf_files.cpp
    sigmf_metadata.cpp
    tar.cpp
    wav.cpp
    wav_chunks.cpp
    wav_radio.cpp)
target_link_libraries(spectrad_sources PRIVATE nlohmann_json::nlohmann_json)
