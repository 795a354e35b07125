// Our HTML pages, as a visitor sees them in headless Chromium.
#pragma once

// Writes page.html with these arguments of cganalyze, and returns what `steps` print there. See
// browse.mjs for what they can do. Skips the test if there is no browser.
char *browse(const char *arguments, const char *steps);
