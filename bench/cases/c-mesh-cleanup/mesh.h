struct point { double x, y; };
struct face { int a, b, c; };

int drop_flat_faces(const struct point *points, struct face *faces, int count);
