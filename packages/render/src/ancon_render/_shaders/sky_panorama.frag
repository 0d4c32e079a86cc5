// An equirectangular picture, with its middle along -Z.
#include <ancon/sky.glsl>

uniform sampler2D ancon_input;

void main() {
    vec3 way = ancon_direction();
    vec2 size = vec2(textureSize(ancon_input, 0));
    vec2 uv = vec2(atan(way.x, -way.z) / (2.0 * ANCON_PI) + 0.5, acos(clamp(way.y, -1.0, 1.0)) / ANCON_PI);
    // The level comes from the direction, since u jumps at the seam. And v must not wrap past a pole.
    float level = max(log2(max(length(dFdx(way)), length(dFdy(way))) * size.x / (2.0 * ANCON_PI)), 0.0);
    float edge = exp2(level) / size.y;
    ancon_output(textureLod(ancon_input, vec2(uv.x, clamp(uv.y, min(edge, 0.5), max(1.0 - edge, 0.5))), level).rgb);
}
