#include <stdlib.h>
#include "import.h"

jmp_buf on_error;

long field_value(const char *text)
{
    char *end;
    long value = strtol(text, &end, 10);

    if (end == text || *end != '\0')
        longjmp(on_error, 1);
    return value;
}
