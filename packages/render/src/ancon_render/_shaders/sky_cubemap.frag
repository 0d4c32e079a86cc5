#include <ancon/sky.glsl>

uniform samplerCube ancon_input;

void main() {
    ancon_output(texture(ancon_input, ancon_direction() * vec3(1.0, 1.0, -1.0)).rgb);
}
