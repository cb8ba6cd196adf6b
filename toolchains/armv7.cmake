# The Tinker Board's Cortex-A17. Debian's default target has no NEON.
set(arch armv7)
set(triple arm-linux-gnueabihf)
set(cpu_flags "-mcpu=cortex-a17 -mfpu=neon-vfpv4 -mfloat-abi=hard")
set(emulator qemu-arm -cpu cortex-a15)
include(${CMAKE_CURRENT_LIST_DIR}/debian-cross.cmake)
