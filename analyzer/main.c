#include <locale.h>

#include "analyzer/run.h"

int main(int argc, char **argv) {
    setlocale(LC_CTYPE, ""); // For the width of characters. Numbers stay the same everywhere.
    return (int)run_cganalyze(argc, argv);
}
