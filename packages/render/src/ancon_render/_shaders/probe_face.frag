// One of a light probe's pictures, with the sky where nothing was drawn, and with the depth as its alpha.
#include <ancon/lighting.glsl>

in vec2 ancon_uv;
layout(location = 0) out vec4 result;
uniform sampler2D ancon_picture;
uniform sampler2D ancon_depths;
#ifdef SKY
uniform samplerCube ancon_input;  // Alpha is the fraction of its colour that diffuse light keeps.
#endif

void main() {
    ivec2 pixel = ivec2(ancon_uv * ancon.resolution);
    float depth = texelFetch(ancon_depths, pixel, 0).x;
    vec3 background = ancon_lighting.ambient;
#ifdef SKY
    vec3 way = ancon.rays * vec3(ancon_uv * vec2(2.0, -2.0) + vec2(-1.0, 1.0), 1.0);
    float level = max(log2(float(textureSize(ancon_input, 0).x) / ancon.resolution.x), 0.0);
    vec4 sky = textureLod(ancon_input, vec3(way.xy, -way.z), level);
    background += ancon_lighting.sky_strength * mix(vec3(dot(sky.rgb, vec3(0.2126, 0.7152, 0.0722))), sky.rgb, sky.a);
#endif
    result = vec4(depth > 0.0 ? texelFetch(ancon_picture, pixel, 0).rgb : background, depth);
}
