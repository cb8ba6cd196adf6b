target_sources(spectrad_outputs PRIVATE
    combiner.cpp
    file_index.cpp
    file_io.cpp
    file_tail.cpp
    levels.cpp
    log_file.cpp
    log_keeper.cpp
    log_output.cpp
    log_writer.cpp
    quarantine.cpp
    record.cpp
    settings.cpp
    stamp.cpp)
