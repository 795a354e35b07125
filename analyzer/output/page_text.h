// The files in page/ as one document, which the build cuts in two where its data belongs.
#pragma once

extern const unsigned char page_before_data[];
extern const unsigned char page_after_data[];
