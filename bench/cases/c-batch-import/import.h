#include <setjmp.h>

extern jmp_buf on_error;
long field_value(const char *text);
int import_rows(const char *const *rows, int count, long *values);
