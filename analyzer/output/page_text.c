#include "analyzer/output/page_text.h"

const unsigned char page_before_data[] = {
#embed "page/head.html"
    ,
#embed "page/page.css"
    ,
#embed "page/body.html"
    , 0};

// They share one scope, in this order.
const unsigned char page_scripts[] = {
#embed "page/text.js"
    ,
#embed "page/stacks.js"
    ,
#embed "page/branches.js"
    ,
#embed "page/palette.js"
    ,
#embed "page/flame_graph.js"
    ,
#embed "page/tables.js"
    ,
#embed "page/accounts.js"
    ,
#embed "page/address.js"
    ,
#embed "page/app.js"
    , 0};
