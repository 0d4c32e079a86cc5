#include <ancon/surface.glsl>

void main() {
    ancon_output(ancon_color);
}
