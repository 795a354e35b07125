// The files in page/, as two strings.
#pragma once

extern const unsigned char page_before_data[];
extern const unsigned char page_scripts[];
