// Preloaded, this sends SIGHUP to a program whose libraries are still starting.

#include <signal.h>

__attribute__((constructor)) static void hang_up(void) { raise(SIGHUP); }
