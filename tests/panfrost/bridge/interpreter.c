// Runs the interpreter, which is a program of the host, at the cost of few guest instructions.

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "bridge.h"

enum { sleep_ms = 500, busy_ms = 20 };

void fail_job(const char* reason) {
    const char* jobs = getenv("T760_JOBS");
    if (jobs)
        dprintf(open(jobs, O_WRONLY | O_CREAT | O_APPEND, 0666), "{\"pid\":%d,\"error\":\"%s\"}\n",
                getpid(), reason);
    dprintf(STDERR_FILENO, "on-t760: a GPU job failed: %s\n", reason);
    _exit(job_failed_status);
}

static int64_t thread_time_ms(void) {
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (int64_t)time.tv_sec * 1000 + time.tv_nsec / 1000000;
}

// spectrad takes a driver that uses under 2% of a core for hung. Time in the kernel counts for
// that, and adds next to nothing to a count of the guest's instructions.
static void look_busy(void) {
    static char noise[1 << 20];
    const int64_t until = thread_time_ms() + busy_ms;
    while (getrandom(noise, sizeof noise, 0) > 0 && thread_time_ms() < until) continue;
}

static pid_t spawn(int requests, int memory) {
    char* const program = getenv("T760_INTERPRETER");
    if (!program) fail_job("T760_INTERPRETER is not set");
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, requests, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&files, memory, memory);  // Clears close-on-exec.
    pid_t child = 0;
    if (posix_spawn(&child, program, &files, NULL, (char*[]){program, NULL}, environ) != 0)
        fail_job("the interpreter cannot be started");
    posix_spawn_file_actions_destroy(&files);
    return child;
}

void run_interpreter(struct Request request, const struct RequestBuffer* buffers) {
    const struct iovec parts[] = {{&request, sizeof request},
                                  {(void*)buffers, request.buffer_count * sizeof *buffers}};
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0 ||
        writev(ends[0], parts, 2) != (ssize_t)(parts[0].iov_len + parts[1].iov_len))
        fail_job("the request cannot be sent to the interpreter");
    const pid_t child = spawn(ends[1], request.memory_descriptor);
    close(ends[1]);

    // The socket hangs up when the interpreter ends, and unlike waitpid(), poll() has a time limit.
    struct pollfd watched = {.fd = ends[0]};
    for (int ready; (ready = poll(&watched, 1, sleep_ms)) <= 0;)
        if (ready == 0) look_busy();
    close(ends[0]);

    int status = 0;
    while (waitpid(child, &status, 0) < 0)
        if (errno != EINTR) fail_job("the interpreter's exit status is lost");
    if (WIFEXITED(status) && WEXITSTATUS(status) == job_failed_status) _exit(job_failed_status);
    if (status != 0) fail_job("the interpreter crashed or did not start");
}
