add_subdirectory(core)
add_subdirectory(engine)
add_subdirectory(sources)
