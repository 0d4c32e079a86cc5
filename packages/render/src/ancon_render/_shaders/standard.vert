#include <ancon/vertex.glsl>

void main() {
    ancon_emit(ancon_vertex());
}
