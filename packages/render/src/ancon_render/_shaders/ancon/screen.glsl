// The camera's picture so far. (0, 0) is its top left. Each part is worked out only if a shader reads it.
#include <ancon/view.glsl>

uniform sampler2D ancon_picture;
uniform sampler2D ancon_depths;
uniform sampler2D ancon_normals;

// In linear light.
vec4 ancon_source(vec2 uv) {
    return textureLod(ancon_picture, uv, 0.0);
}

// Metres along the camera's forward axis. Where nothing was drawn, that is the far plane.
float ancon_depth(vec2 uv) {
    float stored = max(textureLod(ancon_depths, uv, 0.0).x, 1e-20);
    vec4 terms = ancon.depth_terms;
    return (terms.x - stored * terms.y) / (terms.z - stored * terms.w);
}

// In the world, of the nearest opaque surface. It is zero where there is none.
vec3 ancon_scene_normal(vec2 uv) {
    ivec2 size = textureSize(ancon_normals, 0);
    return texelFetch(ancon_normals, clamp(ivec2(uv * vec2(size)), ivec2(0), size - 1), 0).xyz;
}
