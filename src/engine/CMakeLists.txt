spectrad_library(engine FILES compute_settings.h engine.h job.h USES core)
foreach(folder cpu gpu opencl gles choice)
    add_subdirectory(${folder})
endforeach()
