#include <cstring>
#include "node.h"

void *Node::operator new(std::size_t size)
{
    void *block = pool_take(size);
    std::memset(block, 0, size);
    return block;
}

Node::Node(int id) : id(id) {}

Node *make_node(int id, Node *parent)
{
    if (parent)
        ++parent->children;
    return new Node(id);
}
