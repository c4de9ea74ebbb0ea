struct margins { int left, right, top, bottom; };
struct page { int width, height; };

int printable_area(const struct page *page, const struct margins *margins);
int pages_needed(const struct page *page, const struct margins *margins, int ink);
