module features;
import core.memory : GC;
import core.stdc.stdio : printf;

version (Bad) enum side = "bad"; else enum side = "good";
enum here(string name) = `printf("@` ~ name ~ ` ` ~ side ~ `\n");`;

private int perThread = 3;
__gshared int started;
private int[] kept;
shared static this() { started += 10; }
static this() { perThread *= 7; }

class Shape { int sides() { return 0; } }
class Square : Shape { override int sides() { mixin(here!"sides"); return 4; } }
__gshared Shape shape;

T doubled(T)(T x) { mixin(here!"doubled"); static T last; last += x; return last + x; }
private void raiseIt() { mixin(here!"raiseIt"); scope (exit) perThread++; throw new Exception("trouble"); }
int catchIt() {
    mixin(here!"catchIt");
    try raiseIt(); catch (Exception e) return cast(int) e.msg.length + perThread;
    return 0;
}
int outer(int n) {
    mixin(here!"outer");
    int nested() { mixin(here!"nested"); kept ~= n; return ++n; }
    nested();
    return nested();
}

void main() {
    shape = new Square;
    foreach (i; 0 .. 3) {
        printf("%d\n", doubled(i));
        printf("%d\n", catchIt());
        printf("%d\n", outer(i));
        GC.collect();
        printf("%d %d %d\n", shape.sides(), kept[$ - 1], started);
    }
    int listed;
    foreach (m; ModuleInfo) listed += m.name == "features";
    printf("%d\n", listed);
}
