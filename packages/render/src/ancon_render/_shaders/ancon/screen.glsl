// The camera's picture so far. (0, 0) is its top left. Each part is computed only if a shader reads it.
#include <ancon/view.glsl>
#include <ancon/records.glsl>

uniform sampler2D ancon_picture;
uniform sampler2D ancon_depths;
uniform sampler2D ancon_normals;

// In linear light.
vec4 ancon_source(vec2 uv) {
    return textureLod(ancon_picture, uv, 0.0);
}

float ancon_metres(float stored) {
    vec4 terms = ancon.depth_terms;
    stored = max(stored, 1e-20);
    return (terms.x - stored * terms.y) / (terms.z - stored * terms.w);
}

// Metres along the camera's forward axis. Where nothing was drawn, that is the far plane.
float ancon_depth(vec2 uv) {
    return ancon_metres(textureLod(ancon_depths, uv, 0.0).x);
}

// From the camera to the point that is seen at `uv` and lies at that depth, along the world's axes.
vec3 ancon_offset(vec2 uv, float depth) {
    vec2 place = uv * vec2(2.0, -2.0) + vec2(-1.0, 1.0);
    if (ancon.orthographic == 0.0) {
        vec3 ray = ancon.rays * vec3(place, 1.0);
        return ray * (depth / dot(ray, ancon.camera_forward));
    }
    mat3 rows = transpose(mat3(ancon.clip_from_world));
    vec3 ahead = ancon.camera_forward * depth;
    place -= (ancon.clip_from_world * vec4(ancon.camera_position + ahead, 1.0)).xy;
    return ahead + rows[0] * (place.x / dot(rows[0], rows[0])) + rows[1] * (place.y / dot(rows[1], rows[1]));
}

// In the world, of the nearest opaque surface. It is zero where there is none.
vec3 ancon_scene_normal(vec2 uv) {
    ivec2 size = textureSize(ancon_normals, 0);
    return ancon_recorded_normal(texelFetch(ancon_normals, clamp(ivec2(uv * vec2(size)), ivec2(0), size - 1), 0));
}
