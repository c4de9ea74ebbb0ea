struct Route { int prefix; int port; };

class RouteTable {
public:
    bool add(int prefix, int port);
    bool retarget(int from, int to);
    int lookup(int prefix) const;
private:
    Route routes_[16] = {};
    int count_ = 0;
};
