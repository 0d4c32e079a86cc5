// Averages the 16 rays of the pattern, among pixels of like surfaces.
#include <ancon/records.glsl>
#include <ancon/pattern.glsl>

layout(location = 0) out vec4 result;
uniform sampler2D ancon_picture;
uniform sampler2D ancon_normals;
layout(std140) uniform AnconPass {
    float max_roughness;
};

void main() {
    ivec2 size = textureSize(ancon_picture, 0), pixel = ivec2(gl_FragCoord.xy);
    vec4 record = texelFetch(ancon_normals, pixel, 0);
    vec3 normal = ancon_recorded_normal(record);
    float roughness = ancon_recorded_roughness(record), total = 1e-4;
    result = texelFetch(ancon_picture, pixel, 0) * total;
    for (int i = 0; i < (roughness > MIRROR && roughness < max_roughness ? 25 : 0); i++) {
        ivec2 offset = ivec2(i % 5, i / 5) - 2, other = pattern_texel(pixel + offset, size);
        record = texelFetch(ancon_normals, other, 0);
        float weight = clamp(10.0 * dot(ancon_recorded_normal(record), normal) - 8.8, 0.0, 1.0);
        weight *= clamp(1.5 - 8.0 * abs(ancon_recorded_roughness(record) - roughness), 0.0, 1.0);
        weight *= pattern_weight(offset.x, offset.y);
        result += texelFetch(ancon_picture, other, 0) * weight;
        total += weight;
    }
    result /= total;
}
