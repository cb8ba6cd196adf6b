add_subdirectory(cpu)
if(NOT CMAKE_CROSSCOMPILING)  # The sysroots have only the CPU peer.
    add_subdirectory(gpu)
    add_subdirectory(history)
endif()
