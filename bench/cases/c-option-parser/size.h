int parse_size(const char *text, int *bytes);
