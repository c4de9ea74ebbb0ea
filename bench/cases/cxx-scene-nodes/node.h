#include <cstddef>

void *pool_take(std::size_t size);
void pool_give(void *block);

struct Node {
    explicit Node(int id);
    static void *operator new(std::size_t size);
    static void operator delete(void *block) { pool_give(block); }
    int id;
    int children;
};

Node *make_node(int id, Node *parent);
