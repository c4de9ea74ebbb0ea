#include <cstdio>
#include "node.h"

int main()
{
    int failures = 0;
    for (int scene = 0; scene < 2; ++scene) {
        Node *root = make_node(1, nullptr);
        Node *lamp = make_node(2, root);
        std::printf("scene %d: %d children\n", scene, root->children);
        failures += root->children != 1;
        delete lamp;
        delete root;
    }
    return failures;
}
