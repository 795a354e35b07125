#include <locale.h>
#include <signal.h>

#include "analyzer/run.h"

int main(int argc, char **argv) {
    setlocale(LC_CTYPE, "");  // For the width of characters. Numbers stay the same everywhere.
    signal(SIGXFSZ, SIG_IGN); // A write beyond `ulimit -f` then fails like one to a full disk.
    return (int)run_cganalyze(argc, argv);
}
