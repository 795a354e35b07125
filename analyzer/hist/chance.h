// Whether chance alone could explain a difference between two counts of samples.
#pragma once

#include "src/base.h"

struct proportion {
    double part; // Both are whole numbers of samples.
    double whole;
};

// How likely two proportions would differ this much if both were drawn from one population: twice
// the nearer tail of Fisher's exact test.
double chance_of_difference(struct proportion a, struct proportion b);

// Among thousands of rows, some always look unlikely. This gives the highest chance that may still
// be called a finding, such that `false_share` of the findings are expected to be false (Benjamini
// and Hochberg). It is negative if there are none. Sorts `chances`.
double highest_telling_chance(double *chances, size_t count, double false_share);
