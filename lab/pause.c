// Holds a pod's namespaces open, and reaps its orphans.
#include <signal.h>
#include <unistd.h>

static void leave(int signal) { _exit(0); }

int main(int count, char **arguments) {
  // kubeadm checks a cluster by running `pause -v` as a Job.
  if (count > 1) return 0;
  signal(SIGINT, leave);
  signal(SIGTERM, leave);
  signal(SIGCHLD, SIG_IGN);
  for (;;) pause();
}
