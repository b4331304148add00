#include "support/drawing.h"

#include <expat.h>
#include <string.h>

static void check_attributes(void *fault, const char *element, const char **attributes) {
    for (; *attributes; attributes += 2) {
        bool users =
            strcmp(*attributes, "aria-label") == 0 || strcmp(*attributes, "data-group") == 0;
        if (!users && (strstr(attributes[1], "nan") || strstr(attributes[1], "inf")))
            *(const char **)fault = "an attribute holds a length that is no number";
    }
}

const char *drawing_fault(const hy_report *report) {
    const char *fault = NULL;
    char *text;
    if (hy_report_render(report, "svg", &text, NULL) != HY_OK)
        return "the sheet does not render";
    XML_Parser parser = XML_ParserCreate(NULL);
    XML_SetUserData(parser, (void *)&fault);
    XML_SetStartElementHandler(parser, check_attributes);
    if (XML_Parse(parser, text, (int)strlen(text), true) != XML_STATUS_OK)
        fault = XML_ErrorString(XML_GetErrorCode(parser));
    XML_ParserFree(parser);
    hy_text_free(text);
    return fault;
}
