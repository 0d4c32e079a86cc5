#include <ancon/sky.glsl>

layout(binding = 0) uniform samplerCube cubemap;

void main() {
    ancon_output(texture(cubemap, ancon_direction() * vec3(1.0, 1.0, -1.0)).rgb);
}
